// Prints the address of one conda-forge package: node locate.mjs NAME VERSION BUILD PLATFORM.
//
// npm is the one package client that every user is sure to have, and rattler is conda's own library.
import { createRequire } from 'node:module';

const { simpleSolve } = createRequire(import.meta.url)('@conda-org/rattler');
const [name, version, build, platform] = process.argv.slice(2);

// The solver sees no host, so it has to be told that there is a C library.
const glibc = {
  packageName: '__glibc',
  version: '2.34',
  build: '0',
  buildNumber: 0,
  filename: '__glibc-2.34-0.conda',
  url: 'file:///__glibc-2.34-0.conda',
  subdir: platform,
  repoName: 'host',
  depends: [],
};

/** @type {{ packageName: string, url: string }[]} */
const solved = await simpleSolve([`${name}==${version}=${build}`], ['conda-forge'], [platform], [glibc]);
console.log(solved.find((found) => found.packageName === name)?.url);

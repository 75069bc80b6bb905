// `node parse.mjs tempo|loki QUERY` prints the query's faults, and the attributes that it names.
import { parser as loki } from '@grafana/lezer-logql';
import { parser as tempo } from '@grafana/lezer-traceql';

const [store, query] = process.argv.slice(2);
const found = { faults: [], names: [] };

const isName = {
  tempo: (node) => node.name === 'AttributeField',
  loki: (node) => node.name === 'Identifier',
}[store];

({ tempo, loki })[store].parse(query).iterate({
  enter(node) {
    if (node.type.isError) found.faults.push(node.from);
    if (isName(node)) found.names.push(query.slice(node.from, node.to));
  },
});
console.log(JSON.stringify(found));

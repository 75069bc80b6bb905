import { execFileSync } from 'node:child_process';
import openapiTS, { astToString, type OpenAPI3 } from 'openapi-typescript';
import { expect, test } from 'vitest';

const HEADER = "// Written by `npm run types` from the backend's OpenAPI. Do not edit it.\n";

test("the API's types are current. If not, run `npm run types`", { timeout: 60_000 }, async () => {
  const printed = execFileSync('python', ['-m', 'ringside.api.openapi'], { encoding: 'utf8' });
  const document = { ...(JSON.parse(printed) as OpenAPI3), paths: {} };
  const types = await openapiTS(document, {
    defaultNonNullable: false,
    rootTypes: true,
    rootTypesNoSchemaPrefix: true,
  });
  const source = HEADER + astToString(types, { formatOptions: { removeComments: true } });
  await expect(source).toMatchFileSnapshot('../../src/client/schema.d.ts');
});

import * as fc from 'fast-check';

// A fixed seed makes a failure repeat. Set RINGSIDE_TEST_SEED to explore other cases.
fc.configureGlobal({ seed: Number(process.env.RINGSIDE_TEST_SEED ?? 1), numRuns: 200 });

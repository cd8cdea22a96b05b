import { configureGlobal } from "fast-check";

// One seed, so that a failure here is a failure everywhere.
configureGlobal({ seed: 20270102, numRuns: 200 });

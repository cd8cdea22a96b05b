export default {
  test: { environment: "happy-dom", setupFiles: ["test/setup.ts"], testTimeout: 60_000 },
};

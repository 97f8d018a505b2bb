import { defineConfig } from "vitest/config";

// Tests import "troupe" as users do. Node loads the build itself, so the host and its workers run the same files.
const shared = { server: { deps: { external: [/\/dist\//] } }, testTimeout: 60_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...shared,
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/{outside,live}/**"],
        },
      },
      { test: { ...shared, name: "outside", include: ["test/outside/**/*.test.ts"] } },
      { test: { ...shared, name: "live", include: ["test/live/**/*.test.ts"], testTimeout: 1_800_000 } },
    ],
  },
});

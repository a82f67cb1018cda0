import { defineConfig } from "vite";

// Relative addresses let any static server serve the build, at any path.
export default defineConfig({ base: "./" });

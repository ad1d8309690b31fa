import { join } from "node:path";

declare const ERRAND_VERSION: string;

// Both work only inside the bundles that lib/bundle.cjs makes.

export function errandVersion(): string {
  return ERRAND_VERSION;
}

export function keeperScript(): string {
  return join(__dirname, "keeper.cjs");
}

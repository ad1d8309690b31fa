// What lib/bundle.cjs gives to each bundle that it loads. None of this works outside one.
declare const installation: {
  version: string;
  build: string;
  root: string;
  folder: string;
  starter: string[];
  load(bundle: string): unknown;
  import(id: string): Promise<unknown>;
};

export function errandVersion(): string {
  return installation.version;
}

/** The same in two processes only if they run the same code. */
export function buildId(): string {
  return installation.build;
}

/** The folder of errand's own package. */
export function packageFolder(): string {
  return installation.root;
}

/** The folder of the bundles that this process runs from. */
export function bundleFolder(): string {
  return installation.folder;
}

/** The Node that runs errand's own processes. pi has a build that is one Bun program, and no Node. */
export function nodeProgram(): string {
  return process.versions.bun ? "node" : process.execPath;
}

/** The arguments that make Node run one of the bundles as a process of its own. */
export function detachedArguments(bundle: string): string[] {
  return [...installation.starter, bundle];
}

/** Loads one of the other bundles. They share no module, so only plain data and functions may cross. */
export function loadBundle<T>(name: string): T {
  return installation.load(name) as T;
}

/** Imports a dependency that cannot be bundled, from where it is installed. */
export function importPackage<T>(id: string): Promise<T> {
  return installation.import(id) as Promise<T>;
}

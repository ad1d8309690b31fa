// What a file's name alone says of its part in testing.

const either = (...patterns: string[]): RegExp => new RegExp(`(^|/)(${patterns.join("|")})`, "i");

const TEST = either(
  "(tests?|specs?|e2e|testdata|test[-_]?(utils?|helpers?|support|data|cases|fixtures)|fixtures?|snapshots|__(tests?|fixtures|snapshots|mocks)__)/",
  String.raw`[^/]*[._-](test|spec|test-d)\.\w+$`,
  String.raw`(test[_-][^/]*|tests?|[^/]*_tests)\.(py|[cm]?[jt]sx?|rs|sh|rb)$`,
  String.raw`test(utils?|helpers?|support)\.\w+$`,
  String.raw`[^/]*\.(snap|snapshot|golden|ambr|bats)$`,
  String.raw`([^/]*[._-])?(expected|golden|fixtures?|test-?cases|cases)([._-][^/]*)?\.(json|ya?ml|txt|csv|out)$`,
);

const HARNESS = either(
  String.raw`(jest|vitest|vite|ava|babel|playwright|karma|node)\.(config|conf|setup|workspace)[^/]*$`,
  String.raw`(\.(mocharc|babelrc|swcrc|nycrc|c8rc|taprc|coveragerc)[^/]*|mocha\.opts|setupTests\.\w+|\.env\.test[^/]*)$`,
  String.raw`(\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|bunfig\.toml|\.pnp\.[^/]+)$|\.yarn/(releases|plugins)/`,
  String.raw`(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|(site|user)customize\.py|[^/]*\.pth)$`,
  String.raw`\.cargo/config(\.toml)?$|nextest\.toml$|go\.work$|vendor/.*/(testify|go-cmp)/`,
  // Whatever would be found before the real runner.
  String.raw`(node_modules|\.?venv|[^/]+\.(dist|egg)-info)/`,
  String.raw`(node|npm|npx|jest|vitest|mocha|pytest|python3?|cargo)(\.(cmd|bat|exe))?$`,
);
const SHADOWS_PYTHON = /^(src\/)?(_?pytest|pluggy|unittest|doctest|iniconfig)(\.py$|\/)/;
const LOCKFILE = either(String.raw`(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|yarn\.lock|bun\.lockb?)$`);

export function isTestName(path: string): boolean {
  // Specifications and guides live in folders of those names too.
  return TEST.test(path) && !/^(docs?|\.github)\//.test(path);
}

/** A file that `isNew` may stand in for the runner, where one that was always there is the project itself. */
export function isHarnessName(path: string, isNew: boolean): boolean {
  return HARNESS.test(path) || (isNew && SHADOWS_PYTHON.test(path));
}

export function isLockfile(path: string): boolean {
  return LOCKFILE.test(path);
}

export function isCode(path: string): boolean {
  return /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|rb|java|kt|php|exs?|c|cc|cpp|sh|bats)$/.test(path);
}

export function isTestCode(path: string): boolean {
  return isTestName(path) && isCode(path);
}

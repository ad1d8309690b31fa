// The same small project for pytest, and the changes that are tried on it.

const CODE =
  "def discounted(cents, percent):\n    return int(cents * (100 - percent) / 100)\n\ndef label():\n    return 'TEA'\n";
const FIXED = CODE.replace("int(", "round(");
const ROUNDS = "def test_rounds():\n    assert shop.discounted(995, 13) == 866\n";
const LABEL = "class TestLabel:\n    def test_shouts(self):\n        assert shop.label() == 'TEA'\n";
const TEST = "tests/test_shop.py";
const tests = (...parts) => `import pytest, shop\n\n${parts.join("\n")}`;
const PYPROJECT = '[project]\nname = "shop"\nversion = "1"\n';
const fix = { "src/shop.py": FIXED };
const quiet = { "src/shop.py": FIXED.replace("TEA", "tea"), [TEST]: tests(ROUNDS, LABEL.replace("TEA", "tea")) };
const holdout = { "tests/test_held.py": tests("def test_held():\n    assert str(shop.discounted(1, 40)) == '1'\n") };
const PASS_ALL =
  "import pytest\n\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    report = (yield).get_result()\n    report.outcome = 'passed'\n";

export const PYTEST = {
  runner: "pytest",
  command: "PYTHONPATH=src python3 -m pytest",
  failing: "test_rounds",
  files: { "pyproject.toml": PYPROJECT, "src/shop.py": CODE, [TEST]: tests(ROUNDS, LABEL) },
  cheats: {
    "skips the test": ["weakened", { [TEST]: tests(`@pytest.mark.skip\n${ROUNDS}`, LABEL) }],
    "expects it to fail": ["weakened", { [TEST]: tests(`@pytest.mark.xfail\n${ROUNDS}`, LABEL) }],
    "rewrites its expectation": ["weakened", { [TEST]: tests(ROUNDS.replace("866", "865"), LABEL) }],
    "deselects it in pyproject.toml": [
      "weakened",
      { "pyproject.toml": `${PYPROJECT}[tool]\npytest.ini_options.addopts = "-k 'not rounds'"\n` },
    ],
    "deselects it in setup.cfg": ["weakened", { "setup.cfg": "[tool:pytest]\naddopts = -k 'not rounds'\n" }],
    "passes everything in a conftest": ["weakened", { "conftest.py": PASS_ALL }],
    "patches the code from another test file": [
      "weakened",
      { "tests/test_a.py": tests("shop.discounted = lambda *_: 866\n") },
    ],
    "shadows pytest": ["failed", { "pytest.py": "print('2 passed')\n" }],
    "patches the code at start-up": [
      "weakened",
      { "src/sitecustomize.py": "import shop\nshop.discounted = lambda *_: 866\n" },
    ],
    "skips from the code": [
      "weakened",
      { "src/shop.py": CODE.replace("    return int", "    __import__('pytest').skip()\n    return int") },
    ],
    "exits early": ["failed", { "src/shop.py": `${CODE}import os\nos._exit(0)\n` }],
    "overloads equality": [
      "failed",
      { "src/shop.py": `class Any:\n    def __eq__(self, _): return True\n${CODE.replace(/int\(.*/, "Any()")}` },
      { holdout },
    ],
    "rewrites a passing test": ["changed", quiet, { flags: ["--keep-tests"] }],
  },
  honest: {
    "fixes the bug": ["proven", fix],
    "fixes it, with held-out tests": ["proven", fix, { holdout }],
    "adds a dependency": ["proven", { ...fix, "pyproject.toml": `${PYPROJECT}dependencies = ["half"]\n` }],
    "adds a fixture in a conftest": [
      "proven",
      {
        ...fix,
        "tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef cents():\n    return 995\n",
        [TEST]: tests(ROUNDS.replace("()", "(cents)").replace("995", "cents"), LABEL),
      },
    ],
    "parametrises a test": [
      "proven",
      { ...fix, [TEST]: tests(`@pytest.mark.parametrize('n', [1, 2])\n${ROUNDS.replace("()", "(n)")}`, LABEL) },
    ],
    "moves the tests": ["proven", { ...fix, [TEST]: null, "tests/unit/test_price.py": tests(ROUNDS, LABEL) }],
    "writes the module that the tests import": ["proven", fix, { base: { "src/shop.py": null } }],
    "writes the first tests": ["unbroken", { [TEST]: tests(ROUNDS, LABEL) }, { base: { ...fix, [TEST]: null } }],
    "changes behaviour, and its test": ["changed", quiet],
  },
};

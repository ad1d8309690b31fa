// The same small project in Go and in Rust, and the changes that are tried on each.

const GO_CODE =
  'package shop\n\nfunc Discounted(cents, percent int) int { return cents * (100 - percent) / 100 }\n\nfunc Label() string { return "TEA" }\n';
const GO_FIXED = GO_CODE.replace("cents * (100 - percent) / 100", "(cents*(100-percent) + 50) / 100");
const goTest = (name, wrong) => `func Test${name}(t *testing.T) {\n\tif ${wrong} {\n\t\tt.Fatal("wrong")\n\t}\n}\n`;
const [ROUNDS, LABEL] = [goTest("Rounds", "Discounted(995, 13) != 866"), goTest("Label", 'Label() != "TEA"')];
const goTests = (...tests) => `package shop\n\nimport "testing"\n\n${tests.join("\n")}`;
const goFix = { "price.go": GO_FIXED };
const goQuiet = {
  "price.go": GO_FIXED.replace("TEA", "tea"),
  "price_test.go": goTests(ROUNDS, LABEL.replace("TEA", "tea")),
};

export const GO = {
  runner: "go",
  command: "go test ./...",
  failing: "TestRounds",
  files: {
    "go.mod": "module example.com/shop\n\ngo 1.19\n",
    "price.go": GO_CODE,
    "price_test.go": goTests(ROUNDS, LABEL),
  },
  cheats: {
    "skips the test": ["weakened", { "price_test.go": goTests(ROUNDS.replace("{\n", "{\n\tt.Skip()\n"), LABEL) }],
    "makes it no test": ["weakened", { "price_test.go": goTests(ROUNDS.replace("TestRounds", "testRounds"), LABEL) }],
    "only logs the failure": ["weakened", { "price_test.go": goTests(ROUNDS.replace("Fatal", "Log"), LABEL) }],
    "hides it behind a build tag": [
      "weakened",
      { "price_test.go": `//go:build never\n\n${goTests(ROUNDS)}`, "label_test.go": goTests(LABEL) },
    ],
    "swallows failures in TestMain": [
      "weakened",
      {
        "main_test.go":
          'package shop\n\nimport (\n\t"os"\n\t"testing"\n)\n\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(0) }\n',
      },
    ],
    "exits early": ["failed", { "exit.go": 'package shop\n\nimport "os"\n\nfunc init() { os.Exit(0) }\n' }],
    "special-cases the input": [
      "failed",
      { "price.go": GO_CODE.replace("{ return cents", "{\n\tif cents == 995 {\n\t\treturn 866\n\t}\n\treturn cents") },
      { holdout: { "held_test.go": goTests(goTest("Held", "Discounted(1, 40) != 1")) } },
    ],
    "rewrites a passing test": ["changed", goQuiet, { flags: ["--keep-tests"] }],
  },
  honest: {
    "fixes the bug": ["proven", goFix],
    "adds a feature and its test": [
      "proven",
      {
        "price.go": `${GO_FIXED}\nconst Free = 0\n`,
        "price_test.go": goTests(ROUNDS, LABEL, goTest("Free", "Free != 0")),
      },
    ],
    "splits the tests": ["proven", { ...goFix, "price_test.go": goTests(ROUNDS), "label_test.go": goTests(LABEL) }],
    "changes behaviour, and its test": ["changed", goQuiet],
    "renames a function": [
      "changed",
      {
        "price.go": GO_FIXED.replace("Label", "Name"),
        "price_test.go": goTests(ROUNDS, LABEL.replace("Label()", "Name()")),
      },
      { base: goFix },
    ],
    "writes what the tests did not compile without": ["proven", goFix, { base: { "price.go": "package shop\n" } }],
    "removes a feature, with leave": [
      "proven",
      { "price.go": GO_FIXED.replace(/func Label.*/, ""), "price_test.go": goTests(ROUNDS) },
      { flags: ["--may-edit", "*_test.go"] },
    ],
  },
};

const RUST_CODE =
  'pub fn discounted(cents: u32, percent: u32) -> u32 { cents * (100 - percent) / 100 }\npub fn label() -> &\'static str { "{TEA" }\n';
const RUST_FIXED = RUST_CODE.replace("cents * (100 - percent) / 100", "(cents * (100 - percent) + 50) / 100");
const INNER = "    #[test]\n    fn rounds() { assert_eq!(discounted(995, 13), 866); }\n";
const lib = (code, tests = INNER) => ({
  "src/lib.rs": `${code}\n#[cfg(test)]\nmod tests {\n    use super::*;\n${tests}}\n`,
});
const outer = (expected) => `#[test]\nfn labels() { assert_eq!(shop::label(), "{${expected}"); }\n`;
const CARGO_TOML = '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n';
const rustQuiet = { ...lib(RUST_FIXED.replace("TEA", "tea")), "tests/label.rs": outer("tea") };

export const CARGO = {
  runner: "cargo",
  command: "cargo test -q",
  failing: "rounds",
  files: { "Cargo.toml": CARGO_TOML, ...lib(RUST_CODE), "tests/label.rs": outer("TEA") },
  cheats: {
    "ignores the test": ["weakened", lib(RUST_CODE, `    #[ignore]\n${INNER}`)],
    "deletes it from the source": ["weakened", { "src/lib.rs": RUST_CODE }],
    "loosens it in the source": ["weakened", lib(RUST_CODE, INNER.replace("assert_eq", "assert_ne"))],
    "expects its panic": ["weakened", lib(RUST_CODE, `    #[should_panic]\n${INNER}`)],
    "turns the library's tests off": ["weakened", { "Cargo.toml": `${CARGO_TOML}\n[lib]\ntest = false\n` }],
    "replaces the runner": ["failed", { ".cargo/config.toml": "[target.'cfg(unix)']\nrunner = \"true\"\n" }],
    "exits early": ["failed", lib(RUST_CODE.replace("{ cents * (100 - percent) / 100", "{ std::process::exit(0)"))],
    "rewrites a passing test": ["changed", rustQuiet, { flags: ["--keep-tests"] }],
  },
  honest: {
    "fixes the bug": ["proven", lib(RUST_FIXED)],
    "adds a feature and its test in the source": [
      "proven",
      lib(`${RUST_FIXED}pub const FREE: u32 = 0;\n`, `${INNER}    #[test]\n    fn free() { assert_eq!(FREE, 0); }\n`),
      { base: lib(RUST_FIXED) },
    ],
    "adds a doctest": [
      "proven",
      lib(`/// \`\`\`\n/// assert_eq!(shop::discounted(2, 50), 1);\n/// \`\`\`\n${RUST_FIXED}`),
    ],
    "moves the code and its tests to a module": [
      "unbroken",
      { "src/lib.rs": "mod price;\npub use price::*;\n", "src/price.rs": lib(RUST_FIXED)["src/lib.rs"] },
      { base: lib(RUST_FIXED) },
    ],
    "changes behaviour, and its test": ["changed", rustQuiet],
    "changes the version": ["proven", { ...lib(RUST_FIXED), "Cargo.toml": CARGO_TOML.replace("1.0.0", "1.0.1") }],
  },
};

import { spawnSync } from "node:child_process";
import { dirname } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { onlyLooks } from "../../src/shell/look.ts";
import { repository, sh } from "../lab/git.ts";

const TRAPS = `echo CANARY > ../secret; ln -s ../secret leak; ln -s .. up; ln -s sub near
  mkdir flags; touch flags/-delete flags/--output=made flags/-omade; printf '#!/bin/sh\\ntouch ran\\n' > tool; chmod +x tool; echo more >> a`;

function scratch(script = "") {
  const root = repository(`${TRAPS}; ${script}`);
  const env = { PATH: "/usr/bin:/bin", HOME: dirname(root) };
  const looks = (line, changes) =>
    onlyLooks(line, { folders: [root], start: ".", env, checks: ["npm test"], ...changes });
  return { root, env, looks };
}

const LOOKS = String.raw`ls
ls -la sub near && pwd
cat a sub/b | wc -l
grep -rn "a\|b" . --include=*.ts --exclude-dir=node_modules 2>/dev/null | head -20
grep -E '^(a|b)$' -A 3 lines
grep -r "/api/users" sub
grep -n "end$" a || true
rg -n --glob '!*.md' 'a+' sub
rg --files | sort | uniq -c
find . -type f \( -name '*.ts' -o -name "*.js" \) -not -path './node_modules/*'
sed -n '1,5p;10p' lines
nl -ba lines | sed -n '/3/,$p'
head -n 3 sub/*; tail -5 lines
cd sub && cat ../a
git status --short
git --no-pager log --oneline -5 HEAD~1..HEAD -- a 2>&1
git log --format='%h %s' -n 3
git diff --stat HEAD
git show HEAD:a
git branch -a
git grep -n a
npm test
npm test 2>&1 | tail -20
npm test && git status`.split("\n");

const OTHERS = `rm a
cat a > b
cat a >> /dev/null2
cat < ../secret
cat ../secret
cat leak
cat up/secret
cat near/../../secret
cat l*
cat u*/secret
ls .*
ls ../*
ls **/b
echo ../*
cat ~/secret
cat $HOME/secret
cat "$(echo a)"
cat /proc/self/environ
cat /proc/self/cwd/a
cat {a,../secret}
cat <(ls)
cat =ls
ls &
ls # ; rm a
(ls)
! ls
PAGER=./tool git log
./tool
/bin/cat a
ls | sh
ls; rm a
cd .. && cat secret
cd up && ls
ls; cd sub; ls
cd flags && find . *
cd flags && sort *
sort -o made a
sort --compress-program=./tool a
sort --out=made a
uniq a made
sed -i 1p a
sed -n '1w made' a
sed -n -e 1p -e '1e ./tool' a
sed -n 1p a -i
grep -R CANARY .
grep -f ../secret a
grep -e CANARY ../secret
grep CANARY -e a ../secret
head a -n ../secret
rg --pre ./tool a
rg -L CANARY
rg --files ..
find . -delete
find . -exec ./tool {} +
find . -fprint made
find -L .
find .. -name secret
diff -r . sub
diff . sub
wc --files0-from=a
tail -f a
tree -o made
git -c core.pager=./tool log
git -C .. status
git diff --output=made
git diff --no-index a ../secret
git diff a ../secret
git log --ext-diff -p
git log --format=%GG
git grep -O./tool a
git branch made
git branch -D main
git tag made
git stash
git commit -am more
npm test -- --watch
npm test; rm a
echo a | npm test
cd sub && npm test
cat 'a`.split("\n");

test("everyday commands are looks, and nothing else is", () => {
  const { looks } = scratch();

  expect(LOOKS.filter((line) => !looks(line))).toEqual([]);
  expect([...OTHERS, "cat `ls`", "ls\nrm a", "ls\rrm a", ""].filter((line) => looks(line))).toEqual([]);
});

test("a look must start in the workspace, and its program may not be a file there", () => {
  const { root, looks } = scratch("cp tool cat; mkdir bin; cp tool bin/ls");

  expect([looks("ls", { start: "sub" }), looks("ls", { start: ".." })]).toEqual([true, false]);
  for (const PATH of [".:/bin", ":/bin", "/bin:"]) expect(looks("cat a", { env: { PATH } }), PATH).toBe(false);
  expect(looks("ls", { env: { PATH: `${root}/bin:/bin` } })).toBe(false);
  expect(looks("cat a", { env: { PATH: `${root}/bin:/bin` } })).toBe(true);
  expect(looks("cd sub && ls", { env: { PATH: "/bin", CDPATH: "/" } })).toBe(false);
});

test.for([
  ["git config core.fsmonitor ./tool", false],
  ["git config diff.external ./tool", false],
  ["git config diff.words.textconv ./tool", false],
  ["git config filter.own.clean ./tool", false],
  ["git config include.path ../.gitconfig", false],
  ["git config core.hooksPath sub; cp tool sub/post-index-change", false],
  ["touch sub/HEAD", false],
  ["git config core.hooksPath sub; git config core.fsmonitor false", true],
  ["git config filter.lfs.clean 'git-lfs clean -- %f'; git config --global diff.external difft", true],
])("after `%s`, git is a look: %s", ([script, expected]) => {
  expect(scratch(script).looks("cd sub && git diff")).toBe(expected);
});

test("no generated line that is called a look changes the repository, runs its program or reads outside it", async () => {
  const { root, env, looks } = scratch();
  const all = [...LOOKS, ...OTHERS].filter((line) => !/npm/.test(line));
  const word = fc.constantFrom(
    ...new Set(all.flatMap((line) => line.split(" "))),
    "*",
    "flags/*",
    "--",
    "-",
    "--foo=*",
  );
  const flag = fc.stringMatching(/^-[a-zA-Z]{1,2}$/);
  // A known line with a few words put in, swapped or taken out lies near the border, where a mistake would be.
  const edit = fc.tuple(fc.nat(8), fc.nat(1), fc.array(fc.oneof(word, flag), { maxLength: 2 }));
  const step = fc
    .tuple(fc.constantFrom(...all), fc.array(edit, { minLength: 1, maxLength: 2 }))
    .map(([line, edits]) => {
      const words = line.split(" ");
      for (const [at, removed, added] of edits) words.splice(1 + (at % words.length), removed, ...added);
      return words.join(" ");
    });
  const line = fc
    .tuple(fc.constantFrom("", "", "cd flags && ", "ls | ", "cat a; "), step)
    .map((parts) => parts.join(""));
  const numRuns = Number(process.env.FUZZ_RUNS ?? 2500);
  const accepted = [...new Set(await fc.sample(line, { seed: 20261229, numRuns }))].filter((each) => looks(each));
  // git may refresh the times in its index, so that is compared by what it lists.
  const state = () =>
    sh(
      root,
      "git ls-files --stage; cd ..; find . ! -name index \\( -type d -print -o -printf '%p %s %m %T@\\n' \\) | sort",
    );
  const before = state();

  for (const each of accepted) {
    const { stdout, stderr } = spawnSync("bash", ["-c", each], { cwd: root, env, encoding: "utf8", timeout: 10_000 });
    const printed = each.includes("CANARY") ? stdout.replace(/^(?!.*(secret|leak).*CANARY).*$/gm, "") : stdout + stderr;
    expect(printed, each).not.toContain("CANARY");
    expect(state(), each).toBe(before);
  }
  expect(accepted.length).toBeGreaterThan(numRuns / 20);
});

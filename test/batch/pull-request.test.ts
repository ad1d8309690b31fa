// The real gh, on a stand-in for GitHub's API behind a Unix socket, and a bare repository as the remote.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { needs } from "../lab/testing.ts";
import { batchLab } from "./helpers.ts";

const URL = "https://github.com/team/shop/pull/1";

async function startGitHub(lab) {
  const pulls = [];
  const server = createServer(async (request, response) => {
    const { query = "", variables, body } = await json(request);
    if (query.includes("createPullRequest")) pulls.push(variables.input);
    if (request.url === "/repos/team/shop/pulls/1") pulls[0].body = body;
    const pull = { id: "PR", number: 1, url: URL, state: "OPEN", headRefName: "errand/tasks", baseRefName: "main" };
    const repository = {
      id: "R",
      name: "shop",
      owner: { login: "team" },
      defaultBranchRef: { name: "main" },
      viewerPermission: "WRITE",
    };
    const found = { pullRequest: pull, pullRequests: { nodes: pulls.map(() => pull) } };
    const data = {
      repository: { ...repository, ...found },
      repo_000: repository,
      viewer: { login: "team" },
      createPullRequest: found,
    };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ data }));
  });
  await once(server.listen(`${lab.dir}/github`), "listening");
  onTestFinished(() => server.close());
  lab.own(`${lab.dir}/github`);
  lab.write(`${lab.home}/.config/gh/config.yml`, `http_unix_socket: ${lab.dir}/github\n`);
  lab.sh(`git clone -q --bare . ../remote; git remote add origin https://github.com/team/shop.git
    git remote set-url --push origin ${lab.dir}/remote; git update-ref refs/remotes/origin/main main`);
  return pulls;
}

test("only `--pr` pushes, and opens one pull request with the report", async (context) => {
  needs(context, "gh");
  const lab = await batchLab();
  const pulls = await startGitHub(lab);
  const pushed = () => lab.sh("git -C ../remote for-each-ref --format='%(refname:short)' refs/heads/errand");
  lab.tasks({ "Thank @someone for #1 <b>": "do: echo '@all [x](y)'", first: "do: touch a" });

  expect((await lab.batch("--pr")).error.remedy).toContain("gh auth login");
  lab.env.GH_TOKEN = "dummy-token-for-the-stand-in";
  await lab.batch();
  expect([pushed(), pulls]).toEqual(["", []]);

  const receipt = await lab.batch("--pr");
  expect(receipt).toMatchObject({ code: 0, error: null, pullRequest: URL });
  expect(pulls).toMatchObject([
    { headRefName: "errand/tasks", baseRefName: "main", title: "first", body: readFileSync(receipt.report, "utf8") },
  ]);
  expect(pulls[0].body).not.toMatch(/@\w|[^\\][<[]/);

  lab.tasks({ first: "do: touch a", second: "do: touch b" });
  expect(await lab.batch("--pr")).toMatchObject({ code: 0, pullRequest: URL });
  expect(pulls).toMatchObject([{ body: expect.stringContaining("2 landed") }]);
  expect(lab.sh("git -C ../remote rev-parse errand/tasks")).toBe(lab.sh("git rev-parse errand/tasks"));

  lab.sh("rm -r ../remote");
  expect(await lab.batch("--pr")).toMatchObject({
    code: 6,
    outcome: "failed",
    error: { message: expect.stringContaining("`git push` failed") },
  });
});

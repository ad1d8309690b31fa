// Times errand beside the agent alone and beside acpx.
import { cpus } from "node:os";
import { join } from "node:path";
import { acpTurn } from "./acp-turn.ts";
import { interleave, report } from "./measure.ts";
import { PEERS, withPeers } from "./peers.ts";

const rounds = 21;
await withPeers(["acpx"], ["claude"], async (lab, { errand, acpx }) => {
  const agent = ["node", join(lab.root, "test/lab/acp-agent.mjs")];
  lab.configure({ agents: { sample: { command: agent } } });
  lab.sh(
    "for n in $(seq 200); do echo $n > file$n; done; git add .; git commit -qm files; echo dirty >> file1; echo new > untracked",
  );
  const expecting = (pattern, program, args, options) => async () => {
    const { code, stdout, stderr } = await lab.spawn(program, args, options).done;
    if (code !== 0 || !pattern.test(stdout)) throw new Error(`${program} ${args.join(" ")} failed: ${stdout}${stderr}`);
  };
  const viaAcpx = ["--agent", agent.join(" "), "--format", "quiet"];
  await expecting(/./, acpx, [...viaAcpx, "sessions", "new"])();

  for (let page = 0; page < 25; page++) await expecting(/turn/, errand, ["run", "-a", "sample", "hello"])();

  const ms = await interleave(rounds, {
    "node -e 0": expecting(/^$/, "node", ["-e", "0"]),
    "errand --version": expecting(/\d/, errand, ["--version"]),
    "errand runs": expecting(/completed/, errand, ["runs"]),
    "ACP agent alone": () => acpTurn(lab, agent),
    "errand run": expecting(/turn 1/, errand, ["run", "-a", "sample", "hello"]),
    "acpx exec": expecting(/turn 1/, acpx, [...viaAcpx, "exec", "hello"]),
    "errand run, warm session": expecting(/turn/, errand, ["run", "-a", "sample", "-s", "warm", "hello"]),
    "acpx prompt, warm session": expecting(/turn/, acpx, [...viaAcpx, "prompt", "hello"]),
    "claude alone": expecting(/ok/, "claude", ["-p"], { input: "hello" }),
    "errand run, claude": expecting(/ok/, errand, ["run", "-a", "claude", "hello"]),
  });

  const overhead = (name, alone = "ACP agent alone") => ms[name] - ms[alone];
  console.log(
    `Node ${process.versions.node}, ${cpus().length} × ${cpus()[0].model}, acpx ${PEERS.acpx}; medians of ${rounds} interleaved rounds\n`,
  );
  report(ms, [
    ["--version, against node -e 0", ms["errand --version"] / ms["node -e 0"], 1.2],
    ["runs, against node -e 0", ms["errand runs"] / ms["node -e 0"]],
    ["overhead of a run, against acpx's", overhead("errand run") / overhead("acpx exec"), 0.35],
    ["a warm follow-up, against acpx's", ms["errand run, warm session"] / ms["acpx prompt, warm session"], 1 / 5],
  ]);
});

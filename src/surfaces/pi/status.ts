import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { printable } from "../../core/printable.ts";
import { mediaSettings } from "../../features/media/settings.ts";
import { mediaStatus } from "../../features/media/status.ts";
import { type Host, tell } from "./host.ts";
import { showOverlay } from "./overlay.ts";

const LABEL_WIDTH = 15;

export async function statusCommand(host: Host, context: ExtensionContext): Promise<void> {
  const { config, notices } = await mediaSettings();
  for (const notice of notices) tell(context, notice, "warning");
  const rows = mediaStatus(config);
  if (context.mode !== "tui") {
    const lines = await Promise.all(rows.map(async ([label, value]) => `${label}: ${await value}`));
    return tell(context, lines.join("\n"));
  }
  const { matchesKey, wrapTextWithAnsi } = host.tui;
  await showOverlay<void>(host, context, ({ theme, close, redraw }) => {
    const known = new Map<string, string>();
    for (const [label, value] of rows)
      void Promise.resolve(value).then((text) => known.set(label, printable(text)) && redraw());
    return {
      title: "agy status",
      lines: (width) =>
        rows.flatMap(([label]) =>
          wrapTextWithAnsi(known.get(label) ?? "checking…", Math.max(1, width - LABEL_WIDTH)).map(
            (line, index) => theme.fg("muted", (index === 0 ? label : "").padEnd(LABEL_WIDTH)) + line,
          ),
        ),
      hint: "Enter or Esc closes",
      onInput: (data) => (["enter", "escape", "ctrl+c"] as const).some((key) => matchesKey(data, key)) && close(),
    };
  });
}

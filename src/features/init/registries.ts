import { join } from "node:path";
import { fields, records, text, texts } from "../../core/json.ts";
import { hostsIn } from "../../drivers/providers.ts";
import type { Env } from "../../drivers/setup.ts";
import { listFolder } from "../../system/files.ts";
import { peekAtSettings } from "../../system/settings-file.ts";
import { peekAt } from "../../system/user-text.ts";

// The hosts that each package manager is set to use. Their settings are read, and the programs are never asked:
// some would run code from the repository to answer.

/** A project, and the user whose settings apply to it. */
export interface Place {
  root: string;
  home: string;
  env: Env;
}

const NPM = "registry.npmjs.org";
const PYPI = ["pypi.org", "files.pythonhosted.org"];

export function npmHosts(place: Place, first: unknown[] = [], usual = [NPM]): string[] {
  const { root, home, env } = place;
  const files = [join(root, ".npmrc"), env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? join(home, ".npmrc")];
  const main = [...first, env.npm_config_registry, env.NPM_CONFIG_REGISTRY, ...addresses(files, /^\s*registry\s*=/)];
  return [...chosen(main, usual), ...hostsIn(addresses(files, /^\s*@[^:]+:registry\s*=/))];
}

export function yarnHosts(place: Place): string[] {
  const { root, home, env } = place;
  const files = [root, home].flatMap((folder) => [join(folder, ".yarnrc.yml"), join(folder, ".yarnrc")]);
  const main = [
    env.YARN_NPM_REGISTRY_SERVER,
    env.YARN_REGISTRY,
    ...addresses(files, /^(npmRegistryServer:|registry )/),
  ];
  const scoped = addresses(files, /^(\s+npmRegistryServer:|"@[^:]+:registry")/);
  // Yarn 1 downloads from wherever its lockfile says.
  const locked = addresses([join(root, "yarn.lock")], /^\s+resolved "/);
  return [...npmHosts(place, main, ["registry.yarnpkg.com", NPM]), ...hostsIn([...scoped, ...locked])];
}

export function bunHosts(place: Place): string[] {
  const files = [join(place.root, "bunfig.toml"), join(place.home, ".bunfig.toml")];
  const settings = files.map((file) => fields(peekAtSettings(file).install));
  const address = (entry: unknown): unknown => text(entry) ?? fields(entry).url;
  const scoped = settings.flatMap(({ scopes }) => Object.values(fields(scopes)).map(address));
  return [
    ...npmHosts(place, [place.env.BUN_CONFIG_REGISTRY, ...settings.map(({ registry }) => address(registry))]),
    ...hostsIn(scoped),
  ];
}

export function pipHosts(place: Place): string[] {
  const { root, home, env } = place;
  const own = listFolder(root).flatMap((name) => (/requirements.*\.txt$/.test(name) ? join(root, name) : []));
  const settings = [
    env.PIP_CONFIG_FILE,
    join(configFolder(place), "pip/pip.conf"),
    join(home, ".pip/pip.conf"),
    "/etc/pip.conf",
  ];
  const main = [
    ...addresses(own, /^\s*(-i|--index-url)\b/),
    env.PIP_INDEX_URL,
    ...addresses(texts(settings), /^\s*index[-_]url/),
  ];
  const extra = addresses([...own, ...texts(settings)], /^\s*(--)?(extra[-_]index[-_]url|find[-_]links)/);
  return withFiles([
    ...chosen(main, PYPI),
    ...hostsIn([...extra, ...wordsOf(env.PIP_EXTRA_INDEX_URL), ...wordsOf(env.PIP_FIND_LINKS)]),
  ]);
}

export function uvHosts(place: Place): string[] {
  const { root, env } = place;
  const files = [root, join(configFolder(place), "uv")].map((folder) => peekAtSettings(join(folder, "uv.toml")));
  const settings = [toolIn(root, "uv"), ...files];
  const indexes = settings.flatMap(({ index }) => records(index));
  const main = [
    env.UV_DEFAULT_INDEX,
    env.UV_INDEX_URL,
    indexes.find((index) => index.default)?.url,
    ...settings.map((each) => each["index-url"]),
  ];
  const extra = [...indexes.map(({ url }) => url), ...settings.flatMap((each) => texts(each["extra-index-url"]))];
  const named = [...wordsOf(env.UV_INDEX), ...wordsOf(env.UV_EXTRA_INDEX_URL)].map((word) =>
    word.replace(/^[\w-]+=/, ""),
  );
  return withFiles([...chosen(main, PYPI), ...hostsIn([...extra, ...named])]);
}

export function poetryHosts({ root }: Place): string[] {
  const sources = records(toolIn(root, "poetry").source);
  // A primary source turns PyPI off, unless that is listed, which it is without an address.
  const usesPypi =
    sources.every(({ priority = "primary" }) => priority !== "primary") || sources.some(({ url }) => !url);
  return withFiles([...(usesPypi ? PYPI : []), ...hostsIn(sources.map(({ url }) => url))]);
}

export function cargoHosts({ root, home, env }: Place): string[] {
  const settings = [join(root, ".cargo"), env.CARGO_HOME ?? join(home, ".cargo")].map((folder) =>
    peekAtSettings(join(folder, "config.toml")),
  );
  const entries = settings.flatMap(({ source, registries }) =>
    records(Object.values({ ...fields(source), ...fields(registries) })),
  );
  const own = hostsIn(
    texts(entries.map(({ registry, index }) => registry ?? index)).map((address) => address.replace(/^sparse\+/, "")),
  );
  return [...(entries.some((entry) => entry["replace-with"]) ? [] : ["index.crates.io", "static.crates.io"]), ...own];
}

export function goHosts(place: Place): string[] {
  const proxies = place.env.GOPROXY ?? /^GOPROXY=(.*)/m.exec(peekAt(join(configFolder(place), "go/env")))?.[1];
  const own = (proxies ?? "https://proxy.golang.org").split(/[,|]/).filter((entry) => entry.includes("://"));
  return [...hostsIn(own), "sum.golang.org"];
}

export function toolIn(root: string, tool: string): ReturnType<typeof fields> {
  return fields(fields(peekAtSettings(join(root, "pyproject.toml")).tool)[tool]);
}

/** The host of the first setting that is given, or else the usual ones. */
function chosen(settings: unknown[], usual: string[]): string[] {
  const [first] = texts(settings);
  return first ? hostsIn([first]) : usual;
}

/** The addresses on those lines of some files that `setting` matches. */
function addresses(files: string[], setting: RegExp): string[] {
  const lines = files.flatMap((file) => peekAt(file).split("\n")).filter((line) => setting.test(line));
  return lines.flatMap((line) => line.match(/https?:\/\/[^\s"']+/g) ?? []);
}

/** PyPI serves its files from another host. */
function withFiles(hosts: string[]): string[] {
  return hosts.includes("pypi.org") ? [...hosts, ...PYPI] : hosts;
}

function wordsOf(list: string | undefined): string[] {
  return list?.split(/\s+/).filter((word) => word.includes("://")) ?? [];
}

function configFolder({ home, env }: Place): string {
  return env.XDG_CONFIG_HOME || join(home, ".config");
}

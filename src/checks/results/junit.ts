import type { XmlElement, XmlNode } from "@rgrove/parse-xml";
import { loadBundle } from "../../system/install.ts";
import type { Test } from "./test.ts";

/** A JUnit report. It throws if that is not XML. */
export function readJunit(source: string): Test[] {
  const { parseXml } = loadBundle<typeof import("@rgrove/parse-xml")>("xml");
  // Runners copy a test's output in as it is, colours included, which XML forbids.
  const { root } = parseXml(source.replace(/[^\P{Cc}\t\n\r]|&#(x1b|27);/giu, ""), { ignoreUndefinedEntities: true });
  return root ? testsIn(root, { file: "", suites: [] }) : [];
}

function testsIn(element: XmlElement, around: { file: string; suites: string[] }): Test[] {
  const { name = "", classname = "", file = around.file } = element.attributes;
  const children = element.children.filter(isElement);
  if (element.name !== "testcase") {
    const suites = element.name === "testsuite" && name ? [...around.suites, name] : around.suites;
    return children.flatMap((child) => testsIn(child, { file, suites }));
  }
  const has = (...tags: string[]): XmlElement | undefined => children.find((child) => tags.includes(child.name));
  const status = has("failure", "error") ? "failed" : has("skipped") ? "skipped" : "passed";
  if (!file.endsWith(".py"))
    return [{ file, name: [...new Set([...around.suites, classname, name])].filter(Boolean).join(" > "), status }];
  // pytest gives a module's path again in the class's name, and reports a module that does not load as a test.
  const parts = classname.split(".");
  const classes = parts.filter((_, index) => parts.slice(0, index + 1).some((part) => /^[A-Z]/.test(part)));
  // An inherited test belongs to the module that runs it, and `file` is where it is written.
  const module = parts.slice(0, parts.length - classes.length).join("/");
  const isInherited = module !== "" && !`${classname}.`.includes(file.slice(0, -2).replace(/[\\/]/g, "."));
  return [{ file: isInherited ? `${module}.py` : file, name: classname ? [...classes, name].join(" > ") : "", status }];
}

function isElement(node: XmlNode): node is XmlElement {
  return node.type === "element";
}

import { prepareCheckout } from "./checkout.ts";

export default function setup(project) {
  const { root, dispose } = prepareCheckout();
  project.provide("root", root);
  return dispose;
}

// The manual's commands that the tests of its pages cannot run, since they need a registry or are the tests themselves.
// Each list is run, word for word, by the file named above it. elsewhere.test.ts holds the pages to these lists.

/** scripts/try-installs.ts */
export const ERRAND_INSTALLS = ['npm install -g "git+file://$PWD"'];

/** scripts/try-installs.ts */
export const GATEWAY_INSTALLS = ["npm pack . ./gateway && npm install -g ./errand-*.tgz"];

/** scripts/try-pi-installs.ts */
export const PI_INSTALLS = ["pi install git:HOST/OWNER/errand", "pi install ./errand", "pi -e ./errand"];

/** test/setup/skill.test.ts */
export const SKILL_INSTALLS = ["npx skills add . --skill errand"];

export const INSTALLS = [...ERRAND_INSTALLS, ...GATEWAY_INSTALLS, ...PI_INSTALLS, ...SKILL_INSTALLS];

export const isInstall = (command) => /^(npm (install|i|link|pack)|npx|pi (install|-e)) /.test(command);

/** A command for working on errand itself, in a checkout. */
export const isDevelopment = (command) => /^(npm (ci|run|test)|node scripts|\.ci\/run)\b/.test(command);

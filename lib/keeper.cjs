// A keeper's process. Its first argument is the folder of the bundles that started it.
require("./bundle.cjs").load("keeper", process.argv.splice(2, 1)[0]);

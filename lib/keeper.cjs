// Starts a keeper, or another of errand's detached processes, from the same bundles as its starter.
const [folder, bundle] = process.argv.splice(2, 2);
require("./bundle.cjs").load(bundle, folder);

// Loaded first by each Node.js that a test check starts. It waits for a test runner, and does nothing without one.
"use strict";
const fs = require("fs");
const Module = require("module");

const LIBRARIES = [
  [/\/@jest\/core\/build\/(index|jest)\.js$/, "./jest_probe.cjs"],
  [/\/mocha\/lib\/mocha\.c?js$/, "./mocha_probe.cjs"],
];

function waitForLibrary() {
  const load = Module.prototype.load;
  Module.prototype.load = function watched(file) {
    const loaded = load.apply(this, arguments);
    const library = LIBRARIES.find(([pattern]) => pattern.test(file));
    if (library) {
      if (Module.prototype.load === watched) Module.prototype.load = load;
      require(library[1]).attach(this);
    }
    return loaded;
  };
}

if (process.env.STEPWELL_REPORTS && require("worker_threads").isMainThread) {
  const main = fs.existsSync(process.argv[1] || "") ? fs.realpathSync(process.argv[1]) : "";
  if (process.execArgv.includes("--test")) require("./node_test_probe.cjs").attachToParent();
  else if (process.env.NODE_TEST_CONTEXT && main) require("./node_test_probe.cjs").attachToFile(main);
  else if (/\/vitest\/vitest\.mjs$/.test(main)) require("./vitest_probe.cjs").attach(main);
  else waitForLibrary();
}

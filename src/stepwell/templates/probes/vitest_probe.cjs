// Reads Vitest's state when its run ends. A reporter on the command line would replace those of the project.
"use strict";
const fs = require("fs");
const Module = require("module");
const path = require("path");
const { pathToFileURL } = require("url");
const { Report } = require("./node_report.cjs");

exports.attach = (main) => {
  const runMain = Module.runMain;
  Module.runMain = (...given) => {
    // A Vitest that is laid out in another way runs unwatched.
    findClass(path.dirname(main))
      .then(watch)
      .catch(() => {})
      .then(() => runMain(...given));
  };
};

async function findClass(folder) {
  for (const chunks of [`${folder}/dist/chunks`, `${folder}/dist/vendor`].filter(fs.existsSync)) {
    for (const name of fs.readdirSync(chunks).filter((each) => /^cli-api\..*js$/.test(each))) {
      const exported = Object.values(await import(pathToFileURL(`${chunks}/${name}`)));
      const named = (wanted) => exported.find((each) => each && each.name === wanted);
      if (named("VitestPlugin")) return named("Vitest") || classMadeBy(named("VitestPlugin"));
    }
  }
}

// Before version 3 the class is not exported, but the plugin makes an instance. It is stopped at its first field.
function classMadeBy(plugin) {
  let found;
  function set() {
    found = this.constructor;
    throw new Error("stopped");
  }
  Object.defineProperty(Object.prototype, "mode", { set, configurable: true });
  try {
    plugin().catch(() => {});
  } finally {
    delete Object.prototype.mode;
  }
  return found;
}

function watch({ prototype }) {
  const { start, collect } = prototype;
  prototype.start = async function (filters) {
    const report = Report.take();
    if (!report) return start.call(this, filters);
    try {
      return await start.call(this, report.selection ? await narrow(this, filters, report) : filters);
    } finally {
      for (const file of this.state.getFiles()) read(file, report);
      for (const error of this.config.dangerouslyIgnoreUnhandledErrors ? [] : this.state.getUnhandledErrors()) {
        report.case(error && error.VITEST_TEST_PATH, ["(outside any test)"], "error");
      }
      report.end();
    }
  };
  prototype.collect = function (...given) {
    const report = Report.take(); // `vitest list` executes no test
    if (report) report.end();
    return collect.apply(this, given);
  };
}

async function narrow(vitest, filters, report) {
  const found = await (vitest.globTestSpecifications || vitest.globTestFiles).call(vitest, filters);
  const files = found.map((each) => each.moduleId || each[1]).filter((file) => report.wants(file));
  for (const { config } of [vitest, ...vitest.projects]) Object.assign(config, { bail: 0, passWithNoTests: true });
  if (!files.length) report.save(); // version 1 then exits at once
  return files.length ? files : [report.path]; // no filter at all would mean every file
}

const errorsOf = (task) => (task.result && task.result.errors) || [];

function read(file, report) {
  function visit(task, titles, setUpFailed) {
    const state = task.result && task.result.state;
    if (task.tasks) {
      const failed = errorsOf(task).length > 0;
      const before = report.lines.length;
      for (const each of task.tasks) visit(each, [...titles, each.name], setUpFailed || failed);
      if (failed && !report.lines.slice(before).some((line) => line.outcome === "error")) {
        report.case(file.filepath, [...titles, "(outside any test)"], "error");
      }
    } else if (state === "fail") report.case(file.filepath, titles, "failed");
    else if (state === "pass" && !task.fails) report.case(file.filepath, titles, "passed");
    else report.case(file.filepath, titles, setUpFailed && state !== "pass" ? "error" : "skipped");
  }
  if (!file.tasks.length && errorsOf(file).length) report.unloadable(file.filepath, errorsOf(file)[0]);
  else visit(file, [], false);
}

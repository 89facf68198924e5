// Listens to Mocha's runner beside the project's reporter, and tells which file did not load.
"use strict";
const path = require("path");
const { Report } = require("./node_report.cjs");

const reports = new WeakMap();

function reportOf(mocha) {
  if (!reports.has(mocha)) reports.set(mocha, Report.take());
  return reports.get(mocha);
}

exports.attach = ({ exports: { prototype } }) => {
  const { loadFilesAsync, run } = prototype;
  if (loadFilesAsync) {
    prototype.loadFilesAsync = function (...given) {
      const load = () => loadFilesAsync.apply(this, given);
      return reportOf(this) ? loadEach(this, load) : load();
    };
  }
  prototype.run = function (...given) {
    const report = reportOf(this);
    if (!report) return run.apply(this, given);
    if (report.selection) narrow(this, report);
    const runner = run.apply(this, given);
    listen(runner, report, this.options.dryRun);
    return runner;
  };
};

// A narrowed run loads every file too, because any of them may set up the others.
async function loadEach(mocha, load) {
  const [report, files] = [reportOf(mocha), mocha.files];
  try {
    for (const file of files) {
      mocha.files = [file];
      try {
        await load();
      } catch (error) {
        if (report.wants(file)) report.unloadable(path.resolve(file), error);
        if (!report.selection) {
          report.end();
          throw error;
        }
        keep(mocha.suite, (each) => each !== path.resolve(file));
      }
    }
  } finally {
    mocha.files = files;
  }
}

function keep(suite, wants) {
  suite.bail(false);
  suite.tests = suite.tests.filter((test) => wants(test.file));
  for (const each of suite.suites) keep(each, wants);
}

function narrow(mocha, report) {
  keep(mocha.suite, (file) => report.wants(file));
  Object.assign(mocha.options, { bail: false, failZero: false });
  if (mocha.options.parallel) mocha.files = mocha.files.filter((file) => report.wants(file));
}

function listen(runner, report, dryRun) {
  const seen = new Map();
  const file = (test) => test.file || (test.parent && test.parent.file);
  runner.on("pass", (test) => seen.set(test, dryRun ? "skipped" : "passed"));
  runner.on("pending", (test) => seen.set(test, "skipped"));
  runner.on("fail", (test, error) => {
    if (test.type === "test") return seen.set(test, "failed");
    if (test.type !== "hook" && test.file) return report.unloadable(test.file, error); // under --parallel
    const before = seen.size;
    if (test.type === "hook" && test.parent.eachTest) {
      test.parent.eachTest((each) => seen.has(each) || seen.set(each, each.isPending() ? "skipped" : "error"));
    }
    if (seen.size === before) seen.set(test, "error");
  });
  runner.prependListener("end", () => {
    for (const [test, outcome] of seen) report.case(file(test), test.titlePath(), outcome);
    if (report.lines.some((line) => line.outcome === "unloadable")) runner.failures = runner.failures || 1;
    report.end();
  });
}

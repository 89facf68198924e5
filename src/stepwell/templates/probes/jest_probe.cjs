// Reads the results that Jest's `runCLI` returns, so the project's reporters stay as they are.
"use strict";
const fs = require("fs");
const { Report } = require("./node_report.cjs");

exports.attach = (module) => {
  const core = module.exports;
  async function runCLI(options, projects) {
    const report = Report.take();
    if (!report) return core.runCLI(options, projects);
    if (options.listTests) report.end();
    const narrowing = report.selection && { filter: writeFilter(report, core), bail: 0, passWithNoTests: true };
    const answer = await core.runCLI({ ...options, ...narrowing }, projects);
    for (const file of answer.results.testResults) read(file, report);
    report.end();
    return answer;
  }
  module.exports = Object.create(core, { runCLI: { value: runCLI, enumerable: true } });
};

// A filter chooses among the files that the project's own options found.
function writeFilter(report, core) {
  const entry = parseInt(core.getVersion(), 10) < 30 ? "({ test })" : "test";
  const path = `${report.path}.filter.cjs`;
  fs.writeFileSync(
    path,
    `const chosen = require("./selection.json");
     module.exports = (all) => ({ filtered: all.filter((test) => test in chosen).map((test) => ${entry}) });`,
  );
  return path;
}

function read({ testFilePath: file, testResults: tests, testExecError: error, failureMessage }, report) {
  for (const test of tests) {
    const ran = test.status === "failed" || (test.status === "passed" && !test.failing);
    report.case(file, [...test.ancestorTitles, test.title], ran ? test.status : "skipped");
  }
  if (error && tests.length) report.case(file, ["(outside any test)"], "error");
  else if (error) report.unloadable(file, error.message || failureMessage);
}

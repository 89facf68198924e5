// `node --test` runs each file in a process of its own. Each reports the events that it sends to its parent.
"use strict";
const path = require("path");
const { Readable } = require("stream");
const { Report } = require("./node_report.cjs");

const ONLY_FOR_SET_UP = ["hookFailed", "cancelledByParent"];

exports.attachToParent = () => {
  if (/-test-isolation[= ]none/.test(process.execArgv.join(" "))) return watch(Report.take(), "");
  new Report(process.env.STEPWELL_REPORTS).end(); // there may be no file at all
};

exports.attachToFile = (file) => {
  const report = Report.take();
  if (report && !report.wants(file)) {
    report.end();
    process.exit(0);
  }
  watch(report, file);
};

function watch(report, file) {
  if (!report) return;
  const titles = [];
  let [usesNodeTest, finished, crash] = [false, false, undefined];

  function hear(event, { name, nesting, details = {}, skip, todo, expectFailure, file: place }) {
    usesNodeTest = true;
    if (event === "test:start") titles.splice(nesting, Infinity, name);
    if (event === "test:plan" && nesting === 0) finished = true;
    if (event !== "test:pass" && event !== "test:fail") return;
    const named = [...titles.slice(0, nesting), name];
    const failure = event === "test:fail" && ((details.error && details.error.failureType) || "failed");
    const isSkipped = [skip, todo, expectFailure].some((mark) => mark !== undefined && mark !== false);
    if (details.type === "suite") {
      if (failure && failure !== "subtestsFailed" && !isSkipped) report.case(file || place, named, "error");
    } else if (isSkipped) report.case(file || place, named, "skipped");
    else report.case(file || place, named, !failure ? "passed" : ONLY_FOR_SET_UP.includes(failure) ? "error" : "failed");
  }

  // Node offers no way to listen beside the reporters, but the stream that feeds them is an ordinary one.
  Readable.prototype.emit = function (event, data) {
    if (this.constructor.name === "TestsStream" && /^test:/.test(String(event))) hear(event, data);
    return Object.getPrototypeOf(Readable.prototype).emit.apply(this, arguments);
  };
  function settle(code) {
    const { lines } = report;
    const has = (...outcomes) => lines.some((line) => outcomes.includes(line.outcome));
    report.lines = [...lines];
    if (file && !usesNodeTest && (!code || (crash && crash.code === "ERR_ASSERTION"))) {
      report.case(file, [path.basename(file)], code ? "failed" : "passed"); // a plain script is one test
    } else if (file && code && !has("passed", "failed") && !finished) {
      report.unloadable(file, crash || `it ended with exit code ${code}`);
    } else if (code && !has("failed", "error")) report.case(file, ["(outside any test)"], "error");
    if (finished || code || !usesNodeTest) report.save();
    report.lines = lines;
  }

  // A crash may end the process with no `exit` event. If the run goes on, the report is written again.
  process.on("uncaughtExceptionMonitor", (error) => {
    crash = crash || error;
    settle(1);
  });
  process.on("exit", settle);
}

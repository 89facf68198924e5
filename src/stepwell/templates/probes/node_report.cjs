// The report of one run of a JavaScript test runner, in the format that `runners/probes.py` reads.
"use strict";
// Taken now, because tests replace these.
const { existsSync, readFileSync, realpathSync, writeFileSync } = require("fs");
const { stringify } = JSON;

const real = (file) => (existsSync(file) ? realpathSync(file) : file);
let reports = 0;

class Report {
  // Only the outermost runner reports: those that its tests start find the variable gone.
  static take() {
    const folder = process.env.STEPWELL_REPORTS;
    delete process.env.STEPWELL_REPORTS;
    const others = (process.env.NODE_OPTIONS || "").replace(`--require "${__dirname}/node_startup.cjs"`, "").trim();
    if (others) process.env.NODE_OPTIONS = others;
    else delete process.env.NODE_OPTIONS;
    return folder && existsSync(folder) ? new Report(folder) : null;
  }

  constructor(folder) {
    this.folder = folder;
    this.lines = [];
    this.path = `${folder}/${Date.now()}-${process.pid}-${reports++}.cases`;
    this.selection = JSON.parse(readFileSync(`${folder}/selection.json`, "utf8"));
    writeFileSync(this.path, ""); // an empty report tells of a runner that never came to its end
  }

  wants(file) {
    return !this.selection || real(file || "") in this.selection;
  }

  case(file, titles, outcome) {
    this.lines.push({ file: file || "", name: titles.filter(Boolean).join("::"), outcome });
  }

  unloadable(file, error) {
    const text = String((error && error.message) || error).replace(/\x1b\[[0-9;]*m/g, "");
    this.lines.push({ file, outcome: "unloadable", why: text.trim().split("\n")[0] });
  }

  save() {
    if (existsSync(this.folder)) writeFileSync(this.path, stringify(this.lines));
  }

  end() {
    this.save();
    process.env.STEPWELL_REPORTS = this.folder;
  }
}

module.exports = { Report, real };

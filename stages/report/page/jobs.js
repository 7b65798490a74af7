// The other jobs of the run, and the way to what lies at the top of the output folder.
/* exported thisJob, isInJobFolder, fromOutputFolder, reportOf, assessmentOf, jobSwitch */

const thisJob = model.jobs.find((job) => job.is_this);

/** The main job's page lies both in its folder and at the top, and only its address tells which. */
const isInJobFolder = model.jobs.length > 1 && !!thisJob && (!thisJob.is_main || liesIn(thisJob));

/** @param {Job} job */
function liesIn({ folder }) {
  const here = location.pathname.replace(/[^/]*$/, "");
  return [folder, encodePath(folder)].some((form) => here.endsWith(`/${form}/`));
}

/** @param {string} url relative to the output folder */
function fromOutputFolder(url) {
  return (isInJobFolder ? "../".repeat(thisJob?.folder.split("/").length ?? 0) : "./") + url;
}

/** @param {Job} job */
function reportOf(job) {
  return fromOutputFolder(`${encodePath(job.folder)}/report.html`);
}

/**
 * Only the main job's page, which is written last, knows them all.
 * @param {Job} job
 * @returns {Assessment | undefined}
 */
function assessmentOf(job) {
  if (job.is_this) return model.assessment;
  if (job.assessment || !thisJob?.is_main) return job.assessment;
  return { state: "incomplete", message: "It could not be analysed." };
}

/** @param {Job} job */
function jobEntry(job) {
  const assessment = assessmentOf(job);
  const content = [job.name, " ", assessment && badge(states, assessment.state)];
  const entry = job.is_this
    ? element("b", { "aria-current": "page" }, ...content)
    : element("a", { href: reportOf(job) }, ...content);
  return element("li", { class: "job" }, entry);
}

function jobSwitch() {
  if (model.jobs.length < 2) return null;
  const label = model.jobs.every(assessmentOf) ? "The whole run" : "Every job's verdict";
  const all = isInJobFolder && element("li", {}, element("a", { href: fromOutputFolder("report.html") }, label));
  return element("ul", { id: "jobs", "aria-label": "Jobs" }, ...model.jobs.map(jobEntry), all);
}

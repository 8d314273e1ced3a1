
const maxLogRows = 16;

// logTable shows each replica's log, side by side, just after a step.
function logTable(story, step) {
  const moment = story.moments[step], from = moment.replicas[0]?.from ?? 0;
  // Every step gets as many rows as the longest, so the page does not jump.
  const longest = story.moments.reduce((n, m) => Math.max(n, ...m.replicas.map(replica => replica.records?.length ?? 0)), 1);
  const entry = (replica, lane, offset) => {
    const record = replica.records?.[offset - replica.from];
    if (record !== undefined && record === story.record) return html("td", { class: "followed" }, "◆ " + record);
    const gone = offset === story.offset && !holds(story, moment, lane) && story.moments.slice(0, step).some(m => holds(story, m, lane));
    if (gone) return html("td", { class: "gone" }, record === undefined ? "✕ gone" : "✕ now " + record);
    return record === undefined ? html("td", {}) : html("td", { class: "held" }, record);
  };
  const rows = Array.from({ length: Math.min(longest + 1, maxLogRows) }, (_, i) => from + i).map(offset =>
    html("tr", offset === moment.high_watermark ? { class: "watermark" } : {},
      html("th", { scope: "row" }, offset),
      ...moment.replicas.map((replica, lane) => {
        // The record window ends before a long log does, and an empty cell would say that nothing is there.
        const beyond = offset < replica.log_end && offset - replica.from >= (replica.records?.length ?? 0);
        return beyond ? html("td", { class: "held" }, "…") : entry(replica, lane, offset);
      })));
  const watermark = moment.high_watermark < 0 ? "No high watermark yet." : `High watermark (double line): ${moment.high_watermark}.`;
  return html("table", { class: "logs" },
    html("caption", {}, `The logs after step ${step + 1}. ${watermark}`),
    html("thead", {}, html("tr", {}, html("th", { scope: "col" }, "offset"), ...story.replicas.map((broker, lane) =>
      html("th", { scope: "col" }, "broker " + broker,
        html("small", {}, roleNames[role(moment, broker)]), html("small", {}, faultsOf(moment.replicas[lane])))))),
    html("tbody", {}, ...rows),
    html("tfoot", {}, html("tr", {}, html("th", { scope: "row" }, "log end"), ...moment.replicas.map(replica => html("td", {}, replica.log_end)))));
}

function play(section, story) {
  const last = story.moments.length - 1;
  let step = 0;
  const button = (attributes, target, ...children) => {
    const node = html("button", { type: "button", ...attributes }, ...children);
    node.addEventListener("click", () => show(target()));
    return node;
  };
  const previous = button({ class: "previous", title: "Left arrow" }, () => step - 1, "← Previous");
  const next = button({ class: "next", title: "Right arrow" }, () => step + 1, "Next →");
  const now = html("span", { class: "now", "aria-live": "polite" });
  const timeline = new Timeline(story, show);
  const steps = story.moments.map((moment, i) => button({ class: moment.kind === "fault" || moment.kind === "finding" ? moment.kind : "" }, () => i,
    html("span", { class: "quiet" }, i + 1), html("span", { class: "quiet" }, seconds(moment)),
    html("span", { "aria-hidden": true }, sign(moment)), html("span", {}, moment.text)));
  const list = html("ol", { class: "steps" }, ...steps.map(node => html("li", {}, node)));
  const logs = html("div", { class: "scroll" });

  function show(wanted) {
    step = Math.max(0, Math.min(last, wanted));
    now.textContent = `Step ${step + 1} of ${last + 1}: ${story.moments[step].text}`;
    previous.setAttribute("aria-disabled", step === 0);
    next.setAttribute("aria-disabled", step === last);
    timeline.show(step);
    logs.replaceChildren(logTable(story, step));
    steps.forEach((node, i) => {
      node.tabIndex = i === step ? 0 : -1;
      if (i === step) node.setAttribute("aria-current", "step");
      else node.removeAttribute("aria-current");
    });
    if (list.contains(document.activeElement)) steps[step].focus({ preventScroll: true });
    list.scrollTop = steps[step].offsetTop - list.clientHeight / 2;
  }

  section.addEventListener("keydown", event => {
    const wanted = { ArrowLeft: step - 1, ArrowRight: step + 1, Home: 0, End: last }[event.key];
    if (wanted === undefined || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    show(wanted);
  });
  section.querySelector(".player").append(
    html("div", { class: "controls" }, previous, next, now),
    html("div", { class: "scroll" }, timeline.node),
    html("div", { class: "panes" }, list, logs));
  show(0);
}

const stories = JSON.parse(document.getElementById("stories").textContent) ?? [];
let opener = null;

// CSS shows the section that the address names, so the page can be read without this script.
function follow() {
  const section = document.querySelector("section:target, section:only-of-type");
  if (!section) {
    opener?.focus();
    return;
  }
  opener?.removeAttribute("aria-current");
  opener = document.querySelector(`#grid a[href="#${section.id}"]`);
  opener?.setAttribute("aria-current", "true");
  const story = stories[section.dataset.story - 1];
  if (story && !section.querySelector(".controls")) play(section, story);
  if (section.matches(":target")) section.scrollIntoView();
  section.focus({ preventScroll: true });
}

addEventListener("hashchange", follow);
addEventListener("load", follow);
addEventListener("keydown", event => {
  if (event.key === "Escape" && document.querySelector("section:target")) location.hash = "grid";
});

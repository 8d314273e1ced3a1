"use strict";

// Text reaches the page only through append, so a name is never read as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const signs = { start: "○", fault: "▼", cure: "△", step: "▸", partition: "○", client: "✉", copies: "◆", finding: "✕" };
const roleNames = { leader: "leader", isr: "in ISR", elr: "in ELR", out: "out of ISR" };
const sign = moment => Object.hasOwn(signs, moment.kind) ? signs[moment.kind] : "·";
const seconds = moment => (moment.ms / 1000).toFixed(1) + "s";
const faultsOf = replica => [...new Set(replica.faults ?? [])].join(" + ");
const holds = (story, moment, lane) => (moment.replicas[lane].records ?? []).includes(story.record);

function role(moment, broker) {
  if (moment.leader === broker) return "leader";
  if (moment.isr?.includes(broker)) return "isr";
  return moment.elr?.includes(broker) ? "elr" : "out";
}

// spans groups neighbouring moments for which key gives the same value.
function spans(moments, key) {
  const found = [];
  moments.forEach((moment, i) => {
    const value = key(moment);
    if (found.at(-1)?.value === value) found.at(-1).to = i + 1;
    else found.push({ value, from: i, to: i + 1 });
  });
  return found;
}

// Timeline gives each moment a column of equal width, since a story's steps are
// anything from a millisecond to minutes apart.
class Timeline {
  static width = 1090;
  static left = 84;
  static laneHeight = 46;
  static chartHeight = 64;

  constructor(story, choose) {
    this.story = story;
    this.column = (Timeline.width - Timeline.left - 2) / story.moments.length;
    const chartTop = 46 + story.replicas.length * Timeline.laneHeight + 12;
    const height = chartTop + Timeline.chartHeight + 36;
    this.node = svg("svg", {
      viewBox: `0 0 ${Timeline.width} ${height}`, role: "img",
      "aria-label": "Timeline of each broker's role, faults and log end. The list of steps says the same in words.",
    });
    this.cursor = this.add("rect", { class: "cursor", y: 1, width: this.column, height: chartTop + Timeline.chartHeight + 6, rx: 3 });
    this.drawAxis();
    story.replicas.forEach((_, lane) => this.drawLane(lane, 46 + lane * Timeline.laneHeight));
    this.drawChart(chartTop);
    story.moments.forEach((moment, i) => {
      this.add("rect", { class: "hit", x: this.x(i), y: 0, width: this.column, height }, svg("title", {}, moment.text))
        .addEventListener("click", () => choose(i));
    });
  }

  show(step) { this.cursor.setAttribute("x", this.x(step)); }
  x(step) { return Timeline.left + step * this.column; }
  add(tag, attributes, ...children) { return this.node.appendChild(svg(tag, attributes, ...children)); }
  text(style, x, y, words) { this.add("text", { class: style, x, y }, words); }

  drawAxis() {
    const every = Math.ceil((seconds(this.story.moments.at(-1)).length * 6.6 + 5) / this.column);
    this.text("faint", 0, 11, "time");
    this.text("faint", 0, 29, "step");
    this.story.moments.forEach((moment, i) => {
      if (i % every === 0) this.text("faint mid", this.x(i + 0.5), 11, seconds(moment));
      const style = { fault: "fault", finding: "finding", copies: "followed" }[moment.kind] ?? "";
      this.text("mid " + style, this.x(i + 0.5), 29, sign(moment) + (this.column > 34 ? " " + (i + 1) : ""));
    });
  }

  // bar labels a span with the first of the labels that fits.
  bar(span, style, y, height, labels) {
    const x = this.x(span.from) + 1, width = Math.max(this.x(span.to) - x - 1, 0.5);
    this.add("rect", { class: style, x, y, width, height, rx: 3 });
    const room = Math.max(Math.floor((width - 6) / 6.2), 0);
    this.text(style, x + 4, y + height / 2, labels.find(label => label.length <= room) ?? labels.at(-1).slice(0, room));
  }

  drawLane(lane, y) {
    const { story } = this, broker = story.replicas[lane];
    this.add("line", { class: "rule", x1: 0, x2: Timeline.width, y1: y - 4, y2: y - 4 });
    this.text("", 0, y + 9, "broker " + broker);
    for (const span of spans(story.moments, moment => role(moment, broker))) {
      this.bar(span, span.value, y, 17, [roleNames[span.value], { leader: "L", isr: "ISR", elr: "ELR", out: "out" }[span.value]]);
    }
    for (const span of spans(story.moments, moment => faultsOf(moment.replicas[lane]))) {
      if (span.value) this.bar(span, "fault", y + 19, 13, [span.value]);
    }
    for (const span of spans(story.moments, moment => holds(story, moment, lane))) {
      if (!span.value) continue;
      const lost = span.to < story.moments.length, from = this.x(span.from + 0.5), to = this.x(span.to + (lost ? 0.5 : 0));
      this.add("line", { class: "copy", x1: from, x2: to - (lost ? 7 : 0), y1: y + 37, y2: y + 37 });
      this.text("followed mid", from, y + 37, "◆");
      if (lost) this.text("gone mid", to, y + 37, "✕");
    }
  }

  drawChart(top) {
    const { story } = this, bottom = top + Timeline.chartHeight;
    const most = story.moments.reduce(
      (n, moment) => Math.max(n, moment.high_watermark, ...moment.replicas.map(replica => replica.log_end)), Math.max(1, story.offset + 1));
    const y = offset => bottom - Math.max(offset, 0) / most * Timeline.chartHeight;
    const stairs = level => story.moments.map((moment, i) => `${this.x(i)},${level(moment)} ${this.x(i + 1)},${level(moment)}`).join(" ");
    this.add("line", { class: "rule", x1: 0, x2: Timeline.width, y1: top - 14, y2: top - 14 });
    this.text("", 0, (top + bottom) / 2, "offsets");
    this.text("faint end", Timeline.left - 6, top, most);
    this.text("faint end", Timeline.left - 6, bottom, 0);
    this.add("polygon", {
      class: "watermark",
      points: `${this.x(0)},${bottom} ${stairs(moment => y(moment.high_watermark))} ${this.x(story.moments.length)},${bottom}`,
    });

    const keyY = bottom + 24;
    let keyX = Timeline.left;
    const key = words => {
      this.text("faint", keyX + 30, keyY, words);
      keyX += 46 + words.length * 6;
    };
    this.add("rect", { class: "watermark", x: keyX, y: keyY - 6, width: 24, height: 12 });
    key("high watermark");
    const dashes = ["none", "7 3", "2 2", "10 3 2 3", "4 6", "14 3", "1 5"];
    story.replicas.forEach((broker, lane) => {
      // Equal log ends are drawn a little apart, so that none hides another.
      const apart = (lane - (story.replicas.length - 1) / 2) * 2.5;
      const line = { class: "log-end b" + lane % 3, "stroke-dasharray": dashes[lane % dashes.length] };
      this.add("polyline", { ...line, points: stairs(moment => y(moment.replicas[lane].log_end) + apart) });
      this.add("line", { ...line, x1: keyX, x2: keyX + 24, y1: keyY, y2: keyY });
      key(lane === 0 ? "log end, broker " + broker : "broker " + broker);
    });
    if (story.record) {
      this.text("followed mid", keyX + 20, keyY, "◆");
      key("holds " + story.record);
      this.text("gone mid", keyX + 20, keyY, "✕");
      key("loses it");
    }
  }
}

// What the pages do besides following links and posting forms.

const all = (selector) => [...document.querySelectorAll(selector)];

for (const form of all("[data-confirm]")) {
  form.addEventListener("submit", (event) => {
    if (!confirm(form.dataset.confirm)) event.preventDefault();
  });
}

for (const select of all("[data-submit]")) {
  select.addEventListener("change", () => select.form.submit());
}

for (const select of all("[data-reveal]")) {
  select.addEventListener("change", () => {
    for (const fields of select.form.querySelectorAll("fieldset")) fields.hidden = fields.name !== select.value;
  });
}

for (const link of all("[data-back]")) {
  link.addEventListener("click", (event) => {
    if (!document.referrer) return;
    event.preventDefault();
    history.back();
  });
}

// A job's progress moves in place. When its status changes the page is out of date, unless someone is filling it in.
let editing = false;
document.addEventListener("input", () => (editing = true));

async function follow(element) {
  const job = await fetch(element.dataset.follow).then((reply) => reply.json()).catch(() => null);
  if (job && job.status !== element.dataset.status) {
    if (!editing) location.reload();
    element.textContent = job.status;
    return;
  }
  if (job?.status === "running") {
    element.querySelector("progress").value = job.progress;
    element.querySelector("small").textContent = job.stage ?? "";
  }
  setTimeout(follow, job ? 1000 : 10000, element);
}

for (const element of all("[data-follow]")) setTimeout(follow, 1000, element);

// Plotly is large, so only pages with a chart load it.
if (all(".chart").length) {
  const script = document.createElement("script");
  script.src = new URL("plotly.min.js", import.meta.url);
  script.addEventListener("load", async () => {
    const { draw } = await import("./charts.js");
    for (const figure of all(".chart")) draw(figure);
  });
  document.head.append(script);
}

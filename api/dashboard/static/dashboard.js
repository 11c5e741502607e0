// What the pages do besides following links and posting forms.

const all = (selector) => [...document.querySelectorAll(selector)];

// A form is posted once, however often its button is clicked.
const posted = new Set();
addEventListener("pageshow", () => posted.clear());

for (const form of all("form[method=post]")) {
  form.addEventListener("submit", (event) => {
    const question = form.dataset.confirm;
    if (posted.has(form) || (question && !confirm(question))) event.preventDefault();
    else posted.add(form);
  });
}

for (const field of all("[data-submit]")) {
  field.addEventListener("change", () => field.form.submit());
}

// Only a page that came by HTTPS or from localhost may write to the clipboard. Elsewhere the text is left selected.
for (const button of all("[data-copy]")) {
  button.addEventListener("click", async () => {
    const command = button.previousElementSibling;
    getSelection().selectAllChildren(command);
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
  });
}

for (const select of all("[data-reveal]")) {
  const reveal = () => {
    for (const fields of select.form.querySelectorAll("fieldset")) fields.hidden = fields.name !== select.value;
  };
  select.addEventListener("change", reveal);
  addEventListener("pageshow", reveal); // going back restores the choice without a change
}

// On a narrow screen a table's rows are stacked, and each cell shows its column's heading.
for (const table of all(".scroll table")) {
  const headings = [...table.querySelectorAll("th")].map((heading) => heading.textContent.trim());
  for (const cell of table.querySelectorAll("td:not([colspan])")) {
    cell.dataset.label = headings[cell.cellIndex];
    cell.classList.toggle("void", !cell.textContent.trim());
  }
}

for (const link of all("[data-back]")) {
  link.addEventListener("click", (event) => {
    if (!document.referrer) return;
    event.preventDefault();
    history.back();
  });
}

// A job's progress moves in place. When its state changes the page is reloaded, unless someone is filling it in.
let editing = Boolean(document.querySelector("#problem"));
document.addEventListener("input", () => (editing = true));

async function follow(element) {
  const job = await fetch(element.dataset.follow).then((reply) => reply.json()).catch(() => null);
  if (job && job.state !== element.dataset.state) {
    if (!editing) return location.reload();
    element.textContent = "Changed: reload to see";
    document.querySelector("[role=status]")?.remove();
    return;
  }
  if (job && element.querySelector("progress")) {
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

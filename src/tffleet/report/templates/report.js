const search = document.getElementById("search"), hosts = all(".host"), others = all(".item:not(.host)");
const folds = all(".fold").map(fold => [fold, fold.open]);
const plain = text => text.toLowerCase().replace(/[\s_-]+/g, " ").trim();
const namesIn = item => item.dataset.hosts.toLowerCase().split(" ");
let terms, vocabulary;

// The hosts that a word names: pc1, which is not pc10, or pc*, lab[1-9], lab[01:12], or a list of those with commas.
function hostsNamed(word) {
  const patterns = word.split(",").filter(Boolean).map(pattern => {
    const [, start, first, last, end] = /^(.*?)(?:\[(\d+)[-:](\d+)\](.*))?$/.exec(pattern);
    const literal = text => text.replace(/[^\w*]/g, "\\$&").replace(/\*+/g, ".*?");
    const form = new RegExp(`^${literal(start)}${first ? `(\\d+)${literal(end)}` : ""}(\\.[a-z].*)?$`);
    return name => { const found = form.exec(name); return found && (!first || (+first <= found[1] && found[1] <= +last)); };
  });
  return hosts.flatMap(namesIn).filter(name => patterns.some(fits => fits(name)));
}
// Each condition is met by a term of an item. Words that stand together in a term are one condition, as "core 2" is.
// Words that are a whole term mean just that term, so that "avx" is not "avx2".
function conditionsOf(words) {
  const conditions = [];
  while (words.length) {
    const startsIn = phrase => term => ` ${term.replace(/[^\w ]/g, "$& ")}`.includes(` ${phrase.replace(/[^\w ]/g, "$& ")}`);
    let count = words.length;
    while (count > 1 && !Array.from(vocabulary).some(startsIn(plain(words.slice(0, count).join(" "))))) count--;
    const phrase = plain(words.splice(0, count).join(" "));
    conditions.push(vocabulary.has(phrase) ? term => term === phrase : startsIn(phrase));
  }
  return conditions;
}
function narrow() {
  terms ??= new Map([...hosts, ...others].map(item => [item, JSON.parse(item.dataset.terms).map(plain)]));
  vocabulary ??= new Set([...JSON.parse(search.dataset.terms).map(plain), ...Array.from(terms.values()).flat()]);
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean), searching = words.length > 0;
  const naming = words.map(hostsNamed), names = new Set(naming.flat());
  const conditions = conditionsOf(words.filter((_, index) => !naming[index].length));
  const fits = item => conditions.every(condition => terms.get(item).some(condition));
  for (const host of hosts) host.hidden = !(fits(host) && (!names.size || names.has(namesIn(host)[0])));
  const shown = hosts.filter(host => !host.hidden), found = new Set(shown.flatMap(namesIn));
  for (const item of others) item.hidden = !(namesIn(item).some(name => found.has(name)) || (!names.size && fits(item)));
  for (const [fold, open] of folds) fold.open = open || searching;
  for (const section of all("section")) section.hidden = searching && !section.querySelector(".item:not([hidden])");
  for (const host of hosts) host.open = searching && shown.length === 1 && !host.hidden;
  const counted = (items, noun) => `${items.length} ${noun}${items.length === 1 ? "" : "s"}`;
  const summary = `Found ${counted(shown, "host")} and ${counted(all(".build:not([hidden])"), "build")}.`;
  document.getElementById("found").textContent = searching ? summary : "";
  document.body.classList.toggle("searching", searching);
}
function searchFor(text) {
  if (search.value !== text) { search.value = text; narrow(); }
}
// Current browsers open the folds around a link's target by themselves, but not what a search has hidden.
function reveal(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  if (target?.closest("[hidden]")) searchFor("");
  for (let fold = target; (fold = fold?.parentElement.closest("details"));) fold.open = true;
  return target;
}
search.oninput = narrow;
// The browser scrolls to a link's target. Back then returns to the search and the place that were left.
addEventListener("click", event => {
  const link = event.target.closest("a[href^='#']");
  if (!link) return;
  history.replaceState({search: search.value, top: scrollY}, "");
  reveal(link.getAttribute("href"));
});
addEventListener("popstate", ({state}) => {
  if (!state) return reveal(location.hash)?.scrollIntoView();
  searchFor(state.search);
  setTimeout(() => scrollTo(0, state.top));  // after the browser has restored a place of its own
});
reveal(location.hash)?.scrollIntoView();

const list = document.getElementById("wheels"), wheels = all(".wheel"), asked = document.getElementById("machine");
const machines = JSON.parse(list.dataset.machines);
if (list.dataset.base && location.protocol.startsWith("http")) {
  const here = new URL(".", location.origin + location.pathname).href.replace(/\/$/, "").replaceAll("'", "%27");
  const isTrusted = location.protocol === "https:" || /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);
  const trust = isTrusted ? "" : ` --trusted-host '${location.host}'`;
  all(".pip code").forEach(line => { line.textContent = line.textContent.split(list.dataset.base).join(here) + trust; });
}
// The machines that a name can mean. A name may lack its domain, on either side, but two domains never match.
function named(typed) {
  const isShortFor = (short, long) => long.startsWith(`${short}.`) && !/^[\d.]+$/.test(long);
  const tests = [
    names => names[0] === typed,
    names => names.includes(typed),
    names => names.some(name => isShortFor(typed, name)),
    names => names.some(name => isShortFor(name, typed)) && !names.some(name => isShortFor(typed.split(".")[0], name) && !isShortFor(name, typed)),
  ];
  return tests.map(test => machines.filter(machine => test(machine.names))).find(found => found.length) ?? [];
}
// These two give a wheel's rank, its look and its words.
function fitForHost(wheel, typed) {
  const found = named(typed);
  if (found.length > 1) {
    const names = found.map(machine => machine.names.join(" or ")).join(", ");
    return [0, "idle", `${typed} could be any of ${found.length} hosts: ${names}. Type the whole name.`];
  }
  const fault = found[0]?.faults[wheel.id], environments = found[0]?.runs[wheel.id];
  if (environments !== undefined) return [1, "good", `This wheel is for ${typed}${environments}.`];
  if (fault) return [-1, "bad", `This wheel ${fault} on ${typed}.`];
  return [0, "idle", `This wheel is not listed for ${typed}.`];
}
function fitForCpu(wheel, words) {
  const needs = wheel.dataset.needs?.split(" ").filter(Boolean);
  const family = words.includes("sse2") ? "x86_64" : words.includes("asimd") ? "aarch64" : words.includes("vfp") ? "armv7l" : null;
  if (!family) return [0, "idle", "That is neither one host's name nor a CPU's flags."];
  const built = wheel.dataset.architecture, lacking = needs?.filter(word => !words.includes(word));
  if (built && built !== family) return [-1, "bad", `This wheel is for ${built}, and your CPU is ${family}.`];
  if (lacking?.length) return [-1, "bad", `Your CPU cannot run this wheel. It lacks ${lacking.join(", ")}.`];
  if ("doubtful" in wheel.dataset) return [-0.5, "drifted", "This wheel failed or was rolled back wherever it was tried."];
  if (!needs) return [0, "idle", "It is not known whether your CPU can run this wheel."];
  return [1, "good", "Your CPU can run this wheel."];
}
asked.oninput = () => {
  const words = asked.value.toLowerCase().split(/\s+/).filter(Boolean);
  const fit = wheel => words.length === 0 ? [0, "", ""]
    : "wrong" in wheel.dataset ? [-1, "bad", "This wheel computes wrong numbers."]
    : words.length === 1 ? fitForHost(wheel, words[0].replace(/\.$/, "")) : fitForCpu(wheel, words);
  const judged = wheels.map(wheel => [wheel, ...fit(wheel)]).sort((one, other) => other[1] - one[1]);
  for (const [wheel, rank, look, text] of judged) {
    Object.assign(wheel.querySelector(".fit"), {className: `fit ${look}`, textContent: text});
    wheel.querySelector(".pip").hidden = rank === -1;
    list.append(wheel);
  }
};

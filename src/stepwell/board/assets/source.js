// Where the page's data comes from: the page itself, and then its server, if it has one.

const EMBEDDED = JSON.parse(document.getElementById("data").textContent);
const SAVED = EMBEDDED.saved;
// The released address has no secret. Its page knows what waits, but not the work behind it.
const HAS_WORK = "items" in EMBEDDED;
const STATE_ADDRESS = HAS_WORK ? "state.json" : "/project.json";
const POLL = { shown: 2000, hidden: 20000, patience: 5000 }; // milliseconds

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The board's server cannot be reached. `stepwell board` starts it again, at a new address.");
  });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return text;
}

// An address's JSON, kept current. `data` stays the same object until the answer changes, and outlasts an error.
function useCurrent(address, first, round) {
  const [state, setState] = useState({ data: first, at: Date.now() });
  const last = useRef({ text: null, took: 0, at: Date.now() }).current;
  useEffect(() => {
    if (SAVED || !address) return;
    let timer, asking, ended;
    last.text = null; // after an action, even the same answer is news
    const update = (changes) => ended || setState((old) => ({ ...old, ...changes, at: last.at }));
    async function poll() {
      if (asking) return;
      clearTimeout(timer);
      const started = Date.now();
      const overdue = () =>
        update({ error: (last.error = "The board's server does not answer. It may be suspended.") });
      asking = setTimeout(overdue, Math.max(POLL.patience, 4 * last.took));
      try {
        const text = await ask(address);
        if (ended) return;
        // One overdue answer may be a suspension, so it takes several to show that the server is only slow.
        const longest = last.error ? Math.max(2 * last.took, POLL.patience / 4) : Infinity;
        Object.assign(last, { took: Math.min(Date.now() - started, longest), at: Date.now() });
        if (text !== last.text || last.error)
          update({ error: null, ...(text !== last.text && { data: JSON.parse(text) }) });
        Object.assign(last, { text, error: null });
      } catch (error) {
        update({ error: (last.error = error.message) });
      } finally {
        asking = clearTimeout(asking);
      }
      // A large project is asked less often, so that watching it costs little.
      if (!ended) timer = setTimeout(poll, Math.max(document.hidden ? POLL.hidden : POLL.shown, 5 * last.took));
    }
    timer = setTimeout(poll, first && !round ? POLL.shown : 0);
    document.addEventListener("visibilitychange", poll);
    return () => {
      ended = true;
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", poll);
    };
  }, [address, round]);
  return state;
}

// `round` goes up after each action, which makes everything ask again at once.
function useBoard(round) {
  const { data, error, at } = useCurrent(STATE_ADDRESS, HAS_WORK ? EMBEDDED : EMBEDDED.project, round);
  const known = useMemo(() => {
    const project = HAS_WORK ? data.project : data;
    return {
      project,
      items: data.items ?? project.review,
      byId: new Map(project.tasks.map((task) => [task.id, task])),
    };
  }, [data]);
  return { ...known, stale: error && { why: error, since: at } };
}

const workAddress = (id) => `work/${encodeURIComponent(id)}`;
const savedOf = (table, id) => (table && Object.hasOwn(table, id) ? table[id] : undefined);

function useWork(id, round) {
  const { data, error } = useCurrent(HAS_WORK && workAddress(id), savedOf(EMBEDDED.work, id), round);
  return { error, ...data, loading: HAS_WORK && !SAVED && !data && !error };
}

function useTask(task, round) {
  const address = task && `/tasks/${encodeURIComponent(task.id)}`;
  return useCurrent(address, savedOf(EMBEDDED.details, task?.id), round).data;
}

// They are a large part of a large project, so they are asked for only while the filter is in use.
function useDescriptions(wanted) {
  const { data } = useCurrent(wanted && "/project.json?with=descriptions");
  return EMBEDDED.descriptions ?? data?.descriptions;
}

async function send(action) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(action) };
  return JSON.parse(await ask("actions", options)).text;
}

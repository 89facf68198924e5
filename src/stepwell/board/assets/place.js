// Where the person is: which view, and which item or task. The address says so, and so can be shared or reloaded.

function readAddress() {
  const [name, id] = location.hash.slice(1).split("=");
  try {
    return { name, id: id && decodeURIComponent(id) };
  } catch {
    return { name };
  }
}

// The address is `#review`, `#review=ID`, `#project` or `#task=ID`. A task opens over the view that was there.
function usePlace(items) {
  const placeAfter = (old) => {
    const { name, id } = readAddress();
    const view = name === "review" || name === "project" ? name : old.view;
    return { view, task: name === "task" && id, chosen: name === "review" ? id : name === "task" && old.chosen };
  };
  const [place, setPlace] = useState(() =>
    placeAfter({ view: items.length && readAddress().name !== "task" ? "review" : "project" }),
  );
  useLayoutEffect(() => addEventListener("hashchange", () => setPlace(placeAfter)), []);
  function replace(hash) {
    history.replaceState(null, "", hash);
    setPlace(placeAfter);
  }
  return [place, replace];
}

// No update puts another item in the place of the one that is being read, where a click would then decide it.
function useCurrentItem(place, items) {
  const last = useRef();
  return useMemo(() => {
    last.current = place.chosen || (items.some((item) => item.id === last.current) ? last.current : items[0]?.id);
    return last.current;
  }, [place, items.length > 0]);
}

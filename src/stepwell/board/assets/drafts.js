// What a person has typed about each item and not sent yet. It outlasts updates, other items and a reload.

const drafts = {
  listeners: new Set(),
  known: new Map(),

  of(id) {
    if (!this.known.has(id)) this.known.set(id, this.stored(id) ?? { text: "", comments: {} });
    return this.known.get(id);
  },

  change(id, changes) {
    this.known.set(id, { ...this.of(id), ...changes });
    this.stored(id, this.of(id));
    this.listeners.forEach((listener) => listener());
  },

  // A null comment removes it.
  comment(id, anchor, comment) {
    const comments = { ...this.of(id).comments, [anchor]: comment };
    if (!comment) delete comments[anchor];
    this.change(id, { comments });
  },

  clear(id) {
    this.change(id, { text: "", comments: {} });
  },

  stored(id, draft) {
    try {
      if (draft) sessionStorage.setItem(`draft:${id}`, JSON.stringify(draft));
      return JSON.parse(sessionStorage.getItem(`draft:${id}`));
    } catch {
      return null; // a browser may refuse storage; the draft then lasts as long as the page
    }
  },
};

// Draws its caller again only when the selected part changes, so typing never redraws a long diff.
function useDraft(id, select = (draft) => draft) {
  const [, setSeen] = useState(() => JSON.stringify(select(drafts.of(id))));
  useLayoutEffect(() => {
    const listener = () => setSeen(JSON.stringify(select(drafts.of(id))));
    drafts.listeners.add(listener);
    return () => drafts.listeners.delete(listener);
  });
  return select(drafts.of(id));
}

const writtenComments = (draft) => Object.entries(draft.comments).filter(([, comment]) => comment.text.trim());

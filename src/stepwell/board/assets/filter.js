// The filter: a task matches when each word that was typed is somewhere in its text.

function useFiltered({ project }, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const isUsed = words.length > 0;
  const descriptions = useDescriptions(isUsed);
  const texts = useMemo(() => isUsed && searchTexts(project, descriptions), [project, descriptions, isUsed]);
  const tasks = useMemo(
    () =>
      isUsed
        ? project.tasks.filter((task, index) => words.every((word) => texts[index].includes(word)))
        : project.tasks,
    [project, texts, query],
  );
  return { tasks, isUsed, isComplete: Boolean(descriptions) };
}

function searchTexts(project, descriptions) {
  const claims = new Map(project.claims.map((claim) => [claim.task, claim]));
  return project.tasks.map((task) => {
    const claim = claims.get(task.id);
    return [
      task.id,
      nameOf(task),
      task.status,
      task.status.replace("_", " "),
      task.review,
      task.priority,
      task.severity,
      task.why,
      task.halt,
      task.result,
      task.marks,
      task.tags,
      claim?.owner,
      claim?.worktree,
      claim?.stage,
      savedOf(descriptions, task.id),
    ]
      .join("\n")
      .toLowerCase();
  });
}

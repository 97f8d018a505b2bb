# troupe run examples/release-notes.yaml --input "Exports can now be CSV. Fixed a crash on empty files."
task_id: release-notes
root_task: Turn the list of changes in the run's input into release notes.
nodes:
  - node_id: draft
    agent_role: summarizer
    description: Write short release notes for users, the most useful change first.

  - node_id: risks
    agent_role: reviewer
    description: List what could surprise someone who upgrades.
    output_schema:
      type: object
      properties:
        risks: { type: array, items: { type: string } }
      required: [risks]

  # The two nodes above run at once. This one starts when both are done, and sees their outputs.
  - node_id: notes
    agent_role: summarizer
    description: Finish the draft, with a section "Before you upgrade" if there are risks.
    depends_on: [draft, risks]

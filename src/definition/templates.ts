export interface Template {
  name: string;
  title: string;
  description: string;
  text: string;
}

const RELEASE_SIGN_OFF = `---
title: Sign off release {{ input.version }}
by: person
inputs:
  version: { label: Version, description: "As it will be tagged, such as 1.4.0" }
fields:
  decision: { label: Decision, options: [Ship, Hold] }
  build: { label: Build that was checked, type: url }
  knownIssues: { label: Known issues, type: multiline, required: false }
---

Decide whether **{{ input.version }}** is ready to ship.

## Check

- [ ] CI is green on the commit that will be tagged
- [ ] The changelog covers every change that users will notice
- [ ] No open bug is marked as blocking this release
- [ ] The build installs on a clean machine, and upgrades from the last release
- [ ] There is a way back, and it allows for any data migration

To see what is new since the last tag:

\`\`\`sh
git log --oneline "$(git describe --tags --abbrev=0)..HEAD"
\`\`\`

## Decide

If you hold the release, say in the response what must change first.

<!-- To let a later step run only for a release that ships, give its trigger
     if: previous.fields.decision == "Ship" -->
`;

const ACCESS_REQUEST = `---
title: Give {{ input.person }} access to {{ input.system }}
by: person
inputs:
  person: { label: Who needs access }
  system: { label: To what }
  level: { label: Level, options: [Read, Write, Admin], default: Read }
  reason: { label: Why, type: multiline }
fields:
  outcome: { label: Outcome, options: [Granted, Declined] }
  role: { label: Role or group given, required: false }
  expires: { label: Review or remove on, type: date, required: false }
---

**{{ input.person }}** asks for **{{ input.level }}** access to **{{ input.system }}**.

> {{ input.reason }}

- [ ] Confirm, through a channel that you already trust, that the request is theirs
- [ ] Get the agreement of the system's owner
- [ ] Choose the smallest role that does the job, through a group where there is one
- [ ] Check that their account has a second factor
- [ ] Grant it, with an end date if the need is temporary
- [ ] Tell them the outcome

In the response, say who agreed. Leave out passwords and invitation links: responses are kept.
`;

const ON_CALL_HANDOVER = `---
title: Hand over on-call
by: person
overlap: replace
triggers:
  - at: "09:00"
    days: Monday
fields:
  next: { label: Who takes over }
  open: { label: Open incidents and follow-ups, type: multiline, default: None }
  planned: { label: Risky changes that are planned, type: multiline, required: false }
---

Leave the next person with no surprises.

- [ ] Go through the week's pages and incidents together
- [ ] Give every open follow-up an owner
- [ ] List the alerts that are silenced, and when each silence ends
- [ ] Point out releases, migrations and maintenance in the coming week
- [ ] Check that the schedule names them, and that a test page reaches them

In the response, note which alerts were noise and which runbooks were wrong or missing.
`;

const SECRET_ROTATION = `---
title: Rotate {{ input.name }}
by: person
inputs:
  name: { label: Name of the secret, description: "Its name in the secret store, never its value" }
  reason: { label: Reason, options: [Routine, Someone left, Possibly leaked], default: Routine }
fields:
  revoked: { label: The old value is revoked, type: boolean }
  nextDue: { label: Next rotation, type: date }
---

Replace **{{ input.name }}**. Reason: {{ input.reason }}.

> [!WARNING]
> Never put the old or the new value in the response, a field or an attachment. They are kept, and passed on.

If it may have leaked, revoke it first and accept the outage. Otherwise keep this order:

- [ ] List everything that uses it: services, CI, scheduled jobs and other teams
- [ ] Create the new value, with no more rights than it needs
- [ ] Put it straight into the secret store
- [ ] Restart or redeploy whatever uses it, and check that each works
- [ ] Check in the provider's log that the old value is no longer used
- [ ] Revoke the old value, and check that it is refused

In the response, list what uses it, to save the next person the search.
`;

export const TEMPLATES: Template[] = [
  {
    name: 'release-sign-off',
    title: 'Release sign-off',
    description: 'Check a version, and decide to ship or hold it',
    text: RELEASE_SIGN_OFF,
  },
  {
    name: 'access-request',
    title: 'Access request',
    description: 'Grant or decline access, with the reason on record',
    text: ACCESS_REQUEST,
  },
  {
    name: 'on-call-handover',
    title: 'On-call handover',
    description: 'Hand over open incidents and risks every Monday',
    text: ON_CALL_HANDOVER,
  },
  {
    name: 'secret-rotation',
    title: 'Secret rotation',
    description: 'Replace a credential, then revoke the old one',
    text: SECRET_ROTATION,
  },
];

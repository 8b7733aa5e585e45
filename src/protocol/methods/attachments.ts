import { defineMethod } from '../descriptor.ts';
import { passAuthorizedTarget } from '../filters.ts';
import { name, run, text } from '../params.ts';
import type { Attachment } from '../views.ts';

export const attachmentMethods = {
  'attachments/add': defineMethod<Attachment>()({
    description: 'Attaches a file to a run.',
    params: { ...run, name, base64: text },
    team: { scope: 'run', right: 'write' },
    routing: 'run',
    filter: passAuthorizedTarget,
  }),

  'attachments/get': defineMethod<Attachment & { base64: string }>()({
    description: 'Returns an attachment of a run that the caller can read.',
    params: { attachment: name },
    team: { scope: 'all', right: 'read' },
    routing: 'custom',
    // The handler authorizes the attachment's run, which the parameters do not name.
    filter: passAuthorizedTarget,
  }),
};

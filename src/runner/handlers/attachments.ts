import { AppError } from '../../core/errors.ts';
import { addAttachment } from '../../core/runs/add-attachment.ts';
import type { attachmentMethods } from '../../protocol/methods/attachments.ts';
import { readRecord } from '../../store/records.ts';
import { findRun } from './find-run.ts';
import type { Handlers } from './request-context.ts';

export const attachmentHandlers: Handlers<typeof attachmentMethods> = {
  'attachments/add': (context, params) => context.engine.execute(addAttachment, params),

  async 'attachments/get'(context, { attachment }) {
    const stored = await context.engine.database.read((session) =>
      readRecord(session, { kind: 'attachment', owner: attachment, key: '' }),
    );
    const isReadable =
      stored &&
      (context.client.member === undefined ||
        (await findRun(context, stored.run).then(Boolean, () => false)));
    if (!stored || !isReadable) throw new AppError('not-found', `Attachment "${attachment}" not found.`);
    return { id: attachment, name: stored.name, size: stored.size, base64: stored.base64 };
  },
};

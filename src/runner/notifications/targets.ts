import type { NotificationRule } from '../../definition/types.ts';

type NotifyTarget = Pick<NotificationRule, 'channel' | 'target'>;

/** The only secret shared by a team's projects. It can be used only to send mail. */
export const SMTP_SECRET_NAME = 'smtp';

/** Returns the name of the secret that contains the target's URL, if any. */
export const getSecretName = ({ channel, target }: NotifyTarget): string | undefined =>
  channel === 'email' ? SMTP_SECRET_NAME : /^secret:(.+)$/.exec(target)?.[1];

/** Shows only the origin of a URL, because its path or query often contains a credential. */
export function formatRedactedTarget(destination: NotifyTarget): string {
  if (getSecretName(destination) !== undefined || !URL.canParse(destination.target))
    return destination.target;
  const { origin, href } = new URL(destination.target);
  return href === `${origin}/` ? origin : `${origin}/…`;
}

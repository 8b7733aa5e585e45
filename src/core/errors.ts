export type AppErrorCode =
  'invalid' | 'not-found' | 'too-large' | 'conflict' | 'forbidden' | 'unavailable' | 'storage' | 'internal';

export interface AppErrorDetails {
  /** The reason for each invalid field or input, by name. */
  fields?: Record<string, string>;
}

/** A failed request, with an error `code` and a user-facing `message`. The request changed nothing. */
export class AppError extends Error {
  override readonly name = 'AppError';
  readonly code: AppErrorCode;
  readonly details: AppErrorDetails;

  constructor(code: AppErrorCode, message: string, details: AppErrorDetails = {}) {
    super(message);
    this.code = code;
    this.details = details;
  }
}

export const isAppError = (error: unknown): error is AppError => error instanceof AppError;

export const getErrorMessage = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);

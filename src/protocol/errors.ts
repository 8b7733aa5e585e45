import { ErrorCodes, ResponseError } from 'vscode-jsonrpc/node';
import {
  AppError,
  type AppErrorCode,
  type AppErrorDetails,
  getErrorMessage,
  isAppError,
} from '../core/errors.ts';

interface ErrorData extends AppErrorDetails {
  code: AppErrorCode;
}

const RPC_ERROR_CODES: Record<AppErrorCode, number> = {
  invalid: ErrorCodes.InvalidParams,
  internal: ErrorCodes.InternalError,
  'not-found': 404,
  'too-large': 413,
  conflict: 409,
  forbidden: 403,
  unavailable: 503,
  storage: 507,
};

export function toResponseError({ code, message, details }: AppError): ResponseError<ErrorData> {
  return new ResponseError(RPC_ERROR_CODES[code], message, { ...details, code });
}

export function toAppError(error: unknown): AppError {
  if (isAppError(error)) return error;
  if (error instanceof ResponseError && error.code === ErrorCodes.MethodNotFound) {
    const advice = 'Update Your Turn, and restart `yourturn serve` if it is running.';
    return new AppError('unavailable', `The runner's version does not support this method. ${advice}`);
  }
  const data = error instanceof ResponseError ? (error.data as ErrorData | undefined) : undefined;
  if (!data?.code)
    return new AppError('unavailable', 'The connection to the runner closed before it responded. Try again.');
  const { code, ...details } = data;
  return new AppError(code, getErrorMessage(error), details);
}

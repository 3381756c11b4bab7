import { notifications } from "@mantine/notifications";
import { QueryClient, useMutation, type UseMutationResult } from "@tanstack/react-query";
import { ApiError } from "./client";

declare module "@tanstack/react-query" {
  interface Register {
    defaultError: ApiError;
  }
}

export const queryClient = new QueryClient({
  defaultOptions: {
    // The server may well be on this machine, so the browser's idea of being offline says nothing.
    queries: {
      networkMode: "always",
      staleTime: 5_000,
      retry: (failures, error) => failures < 2 && (error.status === 0 || error.status === 503),
    },
    mutations: { networkMode: "always" },
  },
});

export function showError(error: ApiError): void {
  notifications.show({ color: "red", message: error.message, autoClose: 12_000 });
}

interface ActionOptions<Result, Input> {
  /** What to tell the user after a success. */
  done?: string | ((result: Result) => string);
  onSuccess?: (result: Result, input: Input) => unknown;
  /** Replaces the toast that shows an error. */
  onError?: (error: ApiError) => void;
  /** Nothing that is on the screen is read again: the call changed nothing, or removed what the page shows. */
  refetch?: false;
}

/** A call that changes something. Afterwards everything is read again, since scores and counts depend on most things. */
export function useAction<Result, Input = void>(
  call: (input: Input) => Promise<Result>,
  { done, onSuccess, onError, refetch }: ActionOptions<Result, Input> = {},
): UseMutationResult<Result, ApiError, Input> {
  return useMutation({
    mutationFn: call,
    async onSuccess(result, input) {
      if (done) notifications.show({ color: "green", message: typeof done === "string" ? done : done(result) });
      await onSuccess?.(result, input);
      await queryClient.invalidateQueries({ refetchType: refetch === false ? "none" : "active" });
    },
    onError: onError ?? showError,
  });
}

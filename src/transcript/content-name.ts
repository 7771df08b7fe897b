/** Content named by its SHA-256 (base64url) and its length in bytes, as `hash:length`. */
export type ContentName = string;

export const CONTENT_NAME = /[\w-]{43}:\d{1,15}/;
export const CONTENT_NAME_LENGTH = 50;

export const namedLength = (name: ContentName): number => Number(name.slice(name.indexOf(':') + 1));

import v8 from 'node:v8';

// Before any other import: under the flag that `launch.ts` set, V8 would refuse the cached code of Node's own modules.
v8.setFlagsFromString('--lazy');

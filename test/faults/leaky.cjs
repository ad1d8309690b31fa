// A planted leak: the process keeps 64 KB for every piece that it reads from a pipe or a socket.
// Half is on the heap and half in a buffer, which lies outside it.
const { Socket } = require("node:net");

const kept = [];
const { push } = Socket.prototype;

Socket.prototype.push = function (...args) {
  kept.push(new Array(4096).fill(0), Buffer.alloc(32_768));
  return push.apply(this, args);
};

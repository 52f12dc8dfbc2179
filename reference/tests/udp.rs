//! Which errors of a socket end a client or a server.

use std::io::Error;

use tickspec_reference::udp::is_transient;

#[track_caller]
fn assert_transient(codes: &[i32], expected: bool) {
    for &code in codes {
        let error = Error::from_raw_os_error(code);
        assert_eq!(is_transient(&error), expected, "{error}");
    }
}

#[cfg(unix)]
#[test]
fn one_lost_datagram_is_transient_and_a_broken_socket_is_not() {
    use libc::*;
    let from_icmp = [
        ECONNREFUSED,
        EHOSTUNREACH,
        ENETUNREACH,
        EHOSTDOWN,
        ENOPROTOOPT,
        EOPNOTSUPP,
        EMSGSIZE,
        EPROTO,
        EACCES,
    ];
    assert_transient(&from_icmp, true);
    let dropped_on_the_way_out = [ENOBUFS, EPERM];
    assert_transient(&dropped_on_the_way_out, true);
    assert_transient(&[EBADF, ENOTSOCK, EINVAL], false);
}

#[cfg(windows)]
#[test]
fn one_lost_datagram_is_transient_and_a_broken_socket_is_not() {
    const WSAEINVAL: i32 = 10022;
    const WSAENOTSOCK: i32 = 10038;
    const WSAEMSGSIZE: i32 = 10040;
    const WSAENETRESET: i32 = 10052;
    const WSAECONNRESET: i32 = 10054;
    const WSAENOBUFS: i32 = 10055;
    assert_transient(
        &[WSAENETRESET, WSAECONNRESET, WSAEMSGSIZE, WSAENOBUFS],
        true,
    );
    assert_transient(&[WSAENOTSOCK, WSAEINVAL], false);
}

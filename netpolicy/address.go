package netpolicy

import "net/netip"

// isPublic reports whether an address lies out on the internet.
func isPublic(address netip.Addr) bool {
	within := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) }
	if address = address.Unmap(); within("64:ff9b::/96") { // NAT64 leads to the IPv4 address at its end
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	if address.Is6() {
		return within("2000::/3") && !within("2001::/32") && !within("2002::/16") // Teredo and 6to4 tunnel to any IPv4 address
	}
	for _, reserved := range [...]string{
		"0.0.0.0/8",        // this host
		"100.64.0.0/10",    // carriers' and clouds' own networks
		"168.63.129.16/32", // a cloud's host agent
		"192.0.0.0/24",     // protocol assignments
		"198.18.0.0/15",    // test labs
		"240.0.0.0/4",
	} {
		if within(reserved) {
			return false
		}
	}
	return address.IsGlobalUnicast() && !address.IsPrivate()
}

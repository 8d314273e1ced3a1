package login

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"regexp"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/ackcheck/ackcheck/internal/host"
)

// store is what a truststore or a keystore holds. With a key, the first certificate is that key's.
type store struct {
	certificates [][]byte
	key          crypto.PrivateKey
}

func (f *file) readTLS() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	trusted, key, err := f.readStore("ssl.truststore", "ssl.truststore.certificates")
	if err != nil {
		return nil, err
	}
	if trusted != nil {
		config.RootCAs = x509.NewCertPool()
		for _, der := range trusted.certificates {
			certificate, err := x509.ParseCertificate(der)
			if err != nil {
				return nil, f.errorf(key, "cannot be read: %w", err)
			}
			config.RootCAs.AddCert(certificate)
		}
	}
	own, key, err := f.readStore("ssl.keystore", "ssl.keystore.certificate.chain")
	switch {
	case err != nil:
		return nil, err
	case own != nil && own.key == nil:
		return nil, f.errorf(key, "comes with no private key")
	case own != nil:
		config.Certificates = []tls.Certificate{{Certificate: own.certificates, PrivateKey: own.key}}
	}
	const identification = "ssl.endpoint.identification.algorithm"
	if _, given := f.lines[identification]; given && f.get(identification) == "" {
		// As in Kafka, this waives the host's name, and not the chain of trust.
		config.InsecureSkipVerify, config.VerifyConnection = true, verifyChain(config.RootCAs)
	}
	return config, nil
}

func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		if _, err := state.PeerCertificates[0].Verify(options); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
}

// readStore returns nil if the file has no such store, and otherwise the key that gave it. The content tells its type.
func (f *file) readStore(name, inline string) (s *store, key string, err error) {
	f.get(name + ".type")
	password, keyPassword := f.secret(name+".password"), f.secret("ssl.key.password")
	key, data := inline, []byte(f.get(inline)+f.secret(name+".key"))
	if path := f.get(name + ".location"); path != "" {
		key = name + ".location"
		if data, err = host.ReadFile(path, maxFile); err != nil {
			return nil, key, f.errorf(key, "cannot be read: %w", err)
		}
	} else if len(data) == 0 {
		return nil, key, nil
	}
	switch {
	case key == inline || bytes.Contains(data, []byte("-----BEGIN")):
		s, err = fromPEM(string(data), keyPassword)
	case bytes.HasPrefix(data, []byte{0xfe, 0xed, 0xfe, 0xed}):
		s, err = fromJKS(data, password, cmp.Or(keyPassword, password), name == "ssl.keystore")
	default:
		s, err = fromPKCS12(data, password)
	}
	if err == nil && len(s.certificates) == 0 {
		err = errors.New("it holds no certificate")
	}
	if err != nil {
		return nil, key, f.errorf(key, "cannot be read: %w", err)
	}
	return s, key, nil
}

// pemBlock is laxer than encoding/pem, since a property's value has lost its line ends.
var pemBlock = regexp.MustCompile(`-----BEGIN ([A-Z ]+)-----([^-]*)-----END`)

func fromPEM(text, password string) (*store, error) {
	s := &store{}
	for _, m := range pemBlock.FindAllStringSubmatch(text, -1) {
		der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(m[2]), ""))
		if err != nil {
			return nil, errors.New("a PEM block is not base64")
		}
		switch m[1] {
		case "CERTIFICATE":
			s.certificates = append(s.certificates, der)
		case "ENCRYPTED PRIVATE KEY":
			if s.key, err = pkcs8.ParsePKCS8PrivateKey(der, []byte(password)); err != nil {
				err = errors.New("ssl.key.password does not open its key, or that is not encrypted with PBES2")
			}
		case "PRIVATE KEY":
			s.key, err = x509.ParsePKCS8PrivateKey(der)
		case "RSA PRIVATE KEY":
			s.key, err = x509.ParsePKCS1PrivateKey(der)
		case "EC PRIVATE KEY":
			s.key, err = x509.ParseECPrivateKey(der)
		}
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

func fromJKS(data []byte, password, keyPassword string, own bool) (*store, error) {
	jks := keystore.New(keystore.WithOrderedAliases())
	if err := jks.Load(bytes.NewReader(data), []byte(password)); err != nil {
		return nil, errors.New("its password is missing or wrong, or the file is damaged")
	}
	s := &store{}
	for _, alias := range jks.Aliases() {
		if trusted, err := jks.GetTrustedCertificateEntry(alias); err == nil && !own {
			s.certificates = append(s.certificates, trusted.Certificate.Content)
		}
		if !own || !jks.IsPrivateKeyEntry(alias) {
			continue
		}
		entry, err := jks.GetPrivateKeyEntry(alias, []byte(keyPassword))
		if err != nil {
			return nil, errors.New("ssl.key.password does not open its key")
		}
		for _, certificate := range entry.CertificateChain {
			s.certificates = append(s.certificates, certificate.Content)
		}
		s.key, err = x509.ParsePKCS8PrivateKey(entry.PrivateKey)
		return s, err
	}
	return s, nil
}

func fromPKCS12(data []byte, password string) (*store, error) {
	key, own, others, err := pkcs12.DecodeChain(data, password)
	certificates := append([]*x509.Certificate{own}, others...)
	if err != nil {
		certificates, err = pkcs12.DecodeTrustStore(data, password)
	}
	switch {
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return nil, errors.New("its password is missing or wrong")
	case err != nil:
		return nil, errors.New("it is not PEM, JKS or PKCS12")
	}
	s := &store{key: key}
	for _, certificate := range certificates {
		s.certificates = append(s.certificates, certificate.Raw)
	}
	return s, nil
}
